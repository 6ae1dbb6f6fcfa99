"""A board's size, and how it is spelled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from azero.base.errors import InputError, clip

MAX_SIDE = 26


@dataclass(frozen=True)
class Board:
    """`width` columns by `height` rows, and the line length `k` where the game has one.

    Cells are numbered in reading order: 0 is at the top left. `a1` is at the bottom left.
    """

    width: int
    height: int
    k: int | None = None

    def __post_init__(self) -> None:
        longest = max(self.width, self.height)
        if longest > MAX_SIDE:
            raise InputError(f"board {self}: a side is at most {MAX_SIDE}.")
        if min(self.width, self.height) < 1:
            raise InputError(f"board {self}: a side is at least 1.")
        if self.k is not None and self.k > longest:
            raise InputError(
                f"board {self}: a line of {self.k} does not fit. Use a k of at most {longest}."
            )
        if self.k is not None and self.k < 2:
            raise InputError(f"board {self}: k must be at least 2.")

    @classmethod
    def parse(cls, text: str) -> "Board":
        """Read `WxH` or `WxHkK`."""
        spelled = text.strip().lower().replace("\N{MULTIPLICATION SIGN}", "x")
        match = re.fullmatch(r"(\d{1,9})x(\d{1,9})(?:k(\d{1,9}))?", spelled)
        if not match:
            raise InputError(f"cannot read the board '{clip(text)}'. Write it as 3x3 or 8x8k5.")
        return cls(int(match[1]), int(match[2]), int(match[3]) if match[3] else None)

    @property
    def cells(self) -> int:
        """The number of cells."""
        return self.width * self.height

    def cell_name(self, cell: int) -> str:
        """Name a cell by its column letter and its row number."""
        row, column = divmod(cell, self.width)
        return f"{chr(ord('a') + column)}{self.height - row}"

    def cell_name_from_top(self, cell: int) -> str:
        """Name a cell as the players of Othello and Hex do, with `a1` at the top left."""
        row, column = divmod(cell, self.width)
        return f"{chr(ord('a') + column)}{row + 1}"

    def __str__(self) -> str:
        return f"{self.width}x{self.height}" + ("" if self.k is None else f"k{self.k}")


def largest_board(boards: Sequence[str]) -> str:
    """Return the board with the most cells, and the last of equals."""
    return max(reversed(boards), key=lambda board: Board.parse(board).cells)
