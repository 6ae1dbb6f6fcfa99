"""How a game is written and drawn: its moves, its board, and the formats of its records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.rules import GameRules


@dataclass(frozen=True, slots=True, eq=False)
class Transcript:
    """A game or a position as a file tells it, before any move is checked."""

    moves: str = ""
    place: str = ""
    """Where the file has it, such as "line 3"."""
    movers: tuple[int, ...] = ()
    """The seat that makes each move, where the file says so."""
    stones: Array | None = None
    """The cells in reading order, 0, 1 or 2, if play begins from a board that was set up."""
    to_move: int | None = None
    """Who moves first on that board."""

    game: str | None = None
    board: Board | None = None
    any_k: bool = False
    """Whether the format cannot name a line length, so that `board.k` is just the usual one."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """The keys of `game` that it was played with, such as the komi."""

    result: int | None = None
    """1, 0 or -1 for the first player."""
    margin: str = ""
    """What it was won by, as SGF says it: a number of points, R for resignation, T for time."""
    first: str | None = None
    second: str | None = None
    match: int | None = None
    opening_plies: int = 0

    best_moves: str = ""
    bad_moves: str = ""
    """Moves to avoid. Unless there are `best_moves`, all others count as best."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """What moves of the last position lead to. Above 0 wins, and below 0 loses."""
    optimum: float | None = None
    """In a game for one: the highest return that a game through its last position can end with."""
    group: str | None = None
    """Its `set` column."""
    unread: tuple[str, ...] = ()
    """The columns of its table that mean nothing to azero."""


class FileFormat(ABC):
    """A kind of file that holds whole games, and names its board."""

    description: str
    """How the list of forms that azero reads names it."""

    @abstractmethod
    def recognises(self, text: str) -> bool:
        """Tell whether a file is of this kind."""

    @abstractmethod
    def read(self, text: str) -> Iterator[Transcript]:
        """Yield its games. An InputError starts with the place of the fault."""


class LineFormat(ABC):
    """A way to write one position on one line, other than by the names of its moves."""

    description: str

    @abstractmethod
    def recognises(self, line: str, board: Board) -> bool:
        """Tell whether a line can only be meant in this way."""

    @abstractmethod
    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        """Read a line, or return None if it is written in another way.

        `expected` settles doubts. It says that some line of the same file was recognised.
        """


class Display(GameRules):
    """Names for moves, and what the terminal and the page show."""

    title = ""
    """What the page's menu calls it, if that is not its name."""
    usual_boards: tuple[str, ...] = ()
    """The boards that the page's menu suggests. The first is the default."""
    side_names: tuple[str, ...] = ()
    """What its seats are called, in place of Black and White on the page, and X and O in text."""
    file_formats: tuple[FileFormat, ...] = ()
    """The kinds of game records that its players keep."""
    line_formats: tuple[LineFormat, ...] = ()
    """Their ways to write a position on one line, beyond moves and cells."""

    @property
    def look(self) -> str:
        """How the page draws it: squares, pieces, marks, lines, discs, falling or hexagons."""
        return "squares"

    def move_name(self, action: int) -> str:
        """Name a move, without spaces or commas. The legal moves of a state differ in name."""
        plane, cell = divmod(action, self.board.cells)
        if plane >= self.action_planes:
            extra = action - self.action_planes * self.board.cells
            return f"extra{extra}" if extra else "pass"
        name = self.board.cell_name(cell)
        return name if self.action_planes == 1 else f"{name}/{plane + 1}"

    def move_name_in(self, state: Array, action: int) -> str:
        """Name a legal move. Override this where a name depends on the position."""
        return self.move_name(action)

    def other_move_names(self, state: Array, action: int) -> list[str]:
        """List what else a person may type for a move that `move_name_in` names."""
        return []

    def move_cells(self, state: Array, action: int) -> tuple[int, int] | None:
        """Return the cells that a legal move starts and ends on, or None if it has none."""
        plane, cell = divmod(action, self.board.cells)
        if plane >= self.action_planes:
            return None
        if self.action_planes == 1:
            return cell, cell
        colour = 1 + self.to_move(state)
        before = self.stones(state) == colour
        after = self.stones(self.step(state, action)) == colour
        left, filled = np.flatnonzero(before & ~after), np.flatnonzero(after & ~before)
        start = int(left[0]) if len(left) == 1 else cell
        return start, int(filled[0]) if len(filled) == 1 else start

    def why_illegal(self, state: Array, action: int) -> str | None:
        """Say why a move is not legal in an open state, if there is more to say than that."""
        if self.action_planes != 1 or action >= self.board.cells:
            return None
        taken = self.stones(state).ravel() != 0
        legal = self.legal(state)[: self.board.cells]
        places_stones = not (taken & legal).any()
        return f"{self.move_name(action)} is taken" if places_stones and taken[action] else None

    def split_moves(self, text: str) -> list[str]:
        """Split a written position into the names of its moves."""
        return text.replace(",", " ").replace(";", " ").split()

    def labels(self) -> tuple[list[str], list[str]]:
        """Return the labels of the columns from the left and of the rows from the top."""
        columns = [chr(ord("a") + column) for column in range(self.board.width)]
        return columns, [str(row) for row in range(self.board.height, 0, -1)]

    def stones(self, state: Array) -> Array:
        """Return [height, width] to draw: 0 if empty, 1 for the first player, 2 for the second."""
        cells = state[: self.board.cells]
        if cells.dtype.kind == "f":
            cells = cells.astype(np.int64)
        padded = np.append(cells, np.zeros(self.board.cells - len(cells), cells.dtype))
        return padded.reshape(self.board.height, self.board.width)

    def piece_symbols(self, state: Array) -> Array | None:
        """Return [height, width] of short texts to draw in place of stones, "" where none is."""
        return None

    def as_text(self, state: Array) -> str | None:
        """Return a whole picture of a position, for a game that is not drawn as a grid."""
        if self.board.cells > 1:
            return None
        return " ".join(map(str, state))

    def as_svg(self, state: Array) -> str | None:
        """Return a drawing of a position, which pages show in place of `as_text`."""
        return None

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        """Return the state that shows `stones`. `to_move` is None where a file does not say."""
        raise InputError(
            f"{self.name} cannot be set up from its cells. Give the moves from the start, "
            "or write its set_up(stones, to_move)."
        )

    def checked_cells(self, state: Array) -> list[int]:
        """Return the cells of the mover's pieces that are in check."""
        return []

    def why_over(self, state: Array) -> str:
        """Say why a finished game is over, as in "by stalemate"."""
        return ""

    def winning_cells(self, state: Array) -> list[int]:
        """Return the cells that show why a finished game is won."""
        return []
