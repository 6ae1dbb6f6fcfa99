"""Connect Four: k in a row, where stones fall."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.connect4 import formats
from azero.games.hints import Symmetry
from azero.games.in_a_row.rules import InARow


class Connect4(InARow):
    """A move is named by its column, from 1. Its action is the cell where the stone lands."""

    name = "connect4"
    title = "Connect Four"
    usual_boards = ("7x6k4", "5x4k4", "9x7k4")
    look = "falling"
    file_formats = ()
    line_formats = formats.LINE_FORMATS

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
        if not formats.stand(stones):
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
