"""What a way of writing games must offer. A game lists its formats, and the reader tries them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from azero.base.arrays import Array
from azero.games.board import Board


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
    scores: Mapping[str, float] = field(default_factory=dict)
    """What moves of the last position lead to. Above 0 wins, and below 0 loses."""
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
