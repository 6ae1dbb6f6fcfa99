"""The board and the clock as a Gomocup client describes them. This loads at once."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from azero.base.errors import InputError
from azero.games.board import Board

OWN, OPPONENT = 1, 2


@dataclass(frozen=True)
class Grid:
    """Stones with the engine to move. A client may set up numbers that no game would reach."""

    board: Board
    stones: Mapping[int, int]
    """From a cell to OWN or OPPONENT."""

    def put(self, x: int, y: int, owner: int) -> "Grid":
        cell = self._cell(x, y)
        if cell in self.stones:
            raise InputError(f"{x},{y} is taken. Choose an empty cell.")
        if owner not in (OWN, OPPONENT):
            raise InputError(f"a stone's owner is 1 (azero) or 2 (its opponent), not {owner}.")
        return Grid(self.board, {**self.stones, cell: owner})

    def lift(self, x: int, y: int) -> "Grid":
        cell = self._cell(x, y)
        if cell not in self.stones:
            raise InputError(f"{x},{y} is empty, so there is nothing to take back.")
        return Grid(self.board, {c: owner for c, owner in self.stones.items() if c != cell})

    def is_won(self, k: int) -> bool:
        """Tell whether either side has `k` in a line."""
        return any(not empty for _, empty in self._open_lines(k))

    def quick_move(self, k: int) -> int:
        """Win, else block, else take the cell on the fullest open lines, nearest the centre."""
        width, height = self.board.width, self.board.height
        urgency, promise = Counter[int](), Counter[int]()
        for owner, empty in self._open_lines(k):
            is_mine = owner == OWN
            for cell in empty:
                urgency[cell] = max(urgency[cell], (1 + is_mine) * (len(empty) == 1))
                promise[cell] += (2 + is_mine) * 8 ** (k - len(empty))

        def rank(cell: int) -> tuple[int, int, float]:
            y, x = divmod(cell, width)
            return urgency[cell], promise[cell], -abs(complex(x - width // 2, y - height // 2))

        return max((cell for cell in range(self.board.cells) if cell not in self.stones), key=rank)

    def _open_lines(self, k: int) -> Iterator[tuple[int, list[int]]]:
        """Yield the owner and the empty cells of each run of `k` that has one side's stones."""
        through = _runs_through(self.board.width, self.board.height, k)
        for run in {run for cell in self.stones for run in through[cell]}:
            owners = {self.stones[cell] for cell in run if cell in self.stones}
            if len(owners) == 1:
                yield owners.pop(), [cell for cell in run if cell not in self.stones]

    def _cell(self, x: int, y: int) -> int:
        width, height = self.board.width, self.board.height
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"{x},{y} is off the board. Use 0,0 to {width - 1},{height - 1}.")
        return y * width + x


@lru_cache(maxsize=2)
def _runs_through(width: int, height: int, k: int) -> list[list[range]]:
    """Return for each cell the straight runs of `k` cells that hold it."""
    through: list[list[range]] = [[] for _ in range(width * height)]
    for first, (down, right) in product(range(width * height), ((0, 1), (1, 0), (1, 1), (1, -1))):
        y, x = divmod(first, width)
        stride = down * width + right
        if y + (k - 1) * down < height and 0 <= x + (k - 1) * right < width:
            for cell in (run := range(first, first + k * stride, stride)):
                through[cell].append(run)
    return through


UNTIMED_SECONDS = 1.0
"""The thinking time where the client sets no limit."""
_MOVES_AHEAD = 20
"""A move takes one part in so many of the game's remaining time."""
_HASTE = 0.1
"""Seconds that still count as "as fast as possible"."""


class Plan(NamedTuple):
    """Two moments of one move, as `time.monotonic()` counts."""

    stop: float
    """The search ends."""
    answer: float
    """A move goes out, whether or not the player has delivered. It may be infinite."""


class Clock:
    """Keeps the limits of INFO, and counts the game's time down itself between reports."""

    def __init__(self) -> None:
        self._turn = self._match = self._reported = math.inf
        """In seconds. The protocol's 0 means haste for a turn, and no limit for a match."""
        self._spent = 0.0
        """Since time_left was last reported, or else in this game."""

    def note(self, key: str, milliseconds: int) -> None:
        """Take in one INFO line. Keys that are not about time do nothing."""
        seconds = max(0, milliseconds) / 1000
        if key == "timeout_turn":
            self._turn = seconds
        elif key == "timeout_match":
            self._match = seconds
        elif key == "time_left":
            self._reported, self._spent = seconds, 0.0

    def restart(self) -> None:
        self._reported, self._spent = math.inf, 0.0

    def spend(self, seconds: float) -> None:
        self._spent += seconds

    def plan(self, now: float) -> Plan:
        """Plan a move that starts `now`. The margins cover the pipes and a busy machine."""
        left = self._match if self._reported == math.inf else self._reported
        share = max(0, left - self._spent) / _MOVES_AHEAD if self._match else math.inf
        if self._turn == share == math.inf:
            return Plan(now + UNTIMED_SECONDS, math.inf)
        limit = min(self._turn or _HASTE, 3 * share)
        answer = max(0.5 * limit, 0.97 * limit - 0.01)
        stop = min(self._turn, share, max(0.5 * answer, 0.95 * answer - 0.025))
        return Plan(now + stop, now + answer)
