"""How Go's points are named: as in GTP, with `a1` at the bottom left and no column `i`."""

from azero.games.board import Board
from azero.games.records.sgf import Sgf

COLUMNS = "abcdefghjklmnopqrstuvwxyz"


def point_name(board: Board, point: int) -> str:
    """Name a point."""
    row, column = divmod(point, board.width)
    return f"{COLUMNS[column : column + 1]}{board.height - row}"


SGF = Sgf(number=1, usual_board=Board(19, 19), cell_name=point_name, free_passes=True)
