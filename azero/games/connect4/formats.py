"""The files of Connect Four: Pascal Pons's benchmark, and John Tromp's table of openings."""

import re

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.display import LineFormat, Transcript
from azero.games.records.cells import read_cells

_SCORED = re.compile(r"(\d+)[\s,;|]+([+-]?\d{1,9})(?:[.,]0+)?")


class ScoredLine(LineFormat):
    """The columns without spaces, then a score: how many stones the winner has to spare."""

    description = "Pons's lines, the moves and then a score: 4453 -2"

    def recognises(self, line: str, board: Board) -> bool:
        """`4 4` may be two moves, and `44 53` four."""
        match = _SCORED.fullmatch(line)
        if not match or board.width > 9:
            return False
        moves, score = match[1], int(match[2])
        return (len(moves) > 1 or score <= 0) and abs(score) <= _top_score(moves, board)

    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        match = _SCORED.fullmatch(line)
        if not match or not expected:
            return None
        if abs(int(match[2])) > _top_score(match[1], board):
            raise InputError(
                f"other lines end with a score, but {match[2]} is none after {len(match[1])} "
                f"moves on {board}. Check the line and the board."
            )
        return Transcript(match[1])


def _top_score(moves: str, board: Board) -> int:
    return (board.cells + 1 - len(moves)) // 2


class Columns(LineFormat):
    """Cells as in the UCI data set: column after column, each from the bottom up."""

    description = "cells by column from the bottom up, as in UCI's connect-4.data"

    def recognises(self, line: str, board: Board) -> bool:
        """Most boards have stones in the air when their cells are read in the wrong order."""
        cells = read_cells(line)
        if cells is None or cells.stones is None or cells.stones.size != board.cells:
            return False
        by_row = cells.stones.reshape(board.height, board.width)
        return stand(_by_column(cells.stones, board)) and not stand(by_row)

    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        cells = read_cells(line) if expected else None
        if cells is None or cells.stones is None or cells.stones.size != board.cells:
            return None
        return Transcript(stones=_by_column(cells.stones, board).ravel(), to_move=cells.to_move)


def _by_column(stones: Array, board: Board) -> Array:
    return np.rot90(stones.reshape(board.width, board.height))


def stand(grid: Array) -> bool:
    """Tell whether each stone of a [height, width] grid rests on the floor or on another."""
    return not ((grid[:-1] != 0) & (grid[1:] == 0)).any()


LINE_FORMATS = ScoredLine(), Columns()
