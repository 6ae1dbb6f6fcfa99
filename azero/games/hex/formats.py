"""Hex in SGF, as HexGui, benzene and Little Golem write it."""

import re
from collections.abc import Mapping
from typing import Any

from azero.games.board import Board
from azero.games.records.sgf import HEX, Course, Sgf

_SWAP = "swap-pieces"


class HexSgf(Sgf):
    """A cell is written by its name, or by two letters."""

    def settings(self, root: Mapping[str, str], course: Course) -> dict[str, Any]:
        return {"swap": True} if (1, _SWAP) in course.moves else {}

    def put_in_turn(self, root: Mapping[str, str], course: Course, board: Board) -> None:
        moves = [(seat, point.lower()) for seat, point in course.moves]
        moves = [(seat, _SWAP if point == "swap" else point) for seat, point in moves]
        if "littlegolem" in root.get("SO", "") and moves and moves[0][0] == 1:
            moves = [(1 - seat, point) for seat, point in moves]  # PB's moves are written as W
        seats = [seat for seat, _ in moves] + [course.next_seat]
        if len(moves) > 1 and moves[1][1].startswith("swap"):
            # Where the same colour goes on, the players changed sides, and the stone stayed.
            stays = moves[1][1] != _SWAP or seats[2] == seats[1]
            if stays:
                del moves[1], seats[1]
        course.moves = moves
        stones = sum(point not in ("resign", "forfeit") for _, point in moves)
        repeats = [ply for ply in range(1, stones + 1) if seats[ply] == seats[ply - 1]]
        self.set_up_moves(course, max(repeats, default=0), board)

    def cell(self, point: str, board: Board) -> int:
        named = re.fullmatch(r"([a-zA-Z])(\d\d?)", point)
        if named and 1 <= int(named[2]) <= board.height:
            point = named[1] + chr(ord("a") + int(named[2]) - 1)
        return super().cell(point, board)

    def move_name(self, point: str, board: Board) -> str:
        return "swap" if point == _SWAP else super().move_name(point, board)

    def point(self, action: int, board: Board) -> str:
        return _SWAP if action == board.cells else self.cell_name(board, action)


SGF = HexSgf(HEX, Board(11, 11), Board.cell_name_from_top)
