"""Connect Four: k in a row where stones fall, and how Pascal Pons and John Tromp write it."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.display import LineFormat, Transcript
from azero.games.hints import Symmetry
from azero.games.in_a_row.rules import InARow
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
        moves = match[1]
        score = int(match[2])
        return (len(moves) > 1 or score <= 0) and abs(score) <= _top_score(moves, board)

    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        match = _SCORED.fullmatch(line)
        if not match or not expected:
            return None
        if abs(int(match[2])) > _top_score(match[1], board):
            raise InputError(
                f"other lines end with a score, but {match[2]} cannot be the score after "
                f"{len(match[1])} moves on {board}. Check the line and the board."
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


class Connect4(InARow):
    """A move is named by its column, from 1. Its action is the cell where the stone lands."""

    name = "connect4"
    title = "Connect Four"
    usual_boards = ("7x6k4", "5x4k4", "9x7k4")
    look = "falling"
    file_formats = ()
    line_formats = ScoredLine(), Columns()

    def __init__(self, board: Board) -> None:
        super().__init__(replace(board, k=board.k or 4))
        self.drop = board.width

    def cell_preference(self) -> Array:
        """Prefer the columns nearest the centre."""
        width = self.board.width
        return np.tile(width - abs(2 * np.arange(width) - (width - 1)), (self.board.height, 1))

    @cached_property
    def solvable(self) -> bool:
        return self.board.cells <= 20

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        if not stand(stones):
            raise InputError("a stone hangs in the air. List the cells row by row, from the top.")
        return super().set_up(stones, to_move)

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(np.asarray), self.symmetry(np.fliplr)]

    def move_name(self, action: int) -> str:
        return str(action % self.board.width + 1)

    def split_moves(self, text: str) -> list[str]:
        """Also read `4453`, unless a column's number can have two digits."""
        names = super().split_moves(text)
        if self.board.width > 9:
            return names
        return [part for name in names for part in (name if re.fullmatch(r"\d+", name) else [name])]

    def labels(self) -> tuple[list[str], list[str]]:
        return [str(column + 1) for column in range(self.board.width)], [""] * self.board.height
