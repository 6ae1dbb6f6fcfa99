"""What `go` asks for, and when a search must end."""

import math
import re
import threading
import time
from collections.abc import Sequence

from azero.base.errors import InputError, clip

_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime")
_FLAGS = ("ponder", "infinite")
_MOVES_AHEAD = 30
"""Without `movestogo`, the clock is shared out as if so many moves were left."""
_LARGEST_SHARE = 0.5
"""Of what is on the clock, for one move."""
_MOVES_IN_RESERVE = 20
"""The overhead of so many moves stays on the clock, in case the machine gets busy."""
_DEEPEST = 20


class Limits:
    """One search's limits. The protocol's thread may stop it, or end its pondering."""

    def __init__(self, words: Sequence[str], mover: int, overhead: float) -> None:
        """`overhead` are the seconds that a move takes on its way to the client."""
        self.began = time.monotonic()
        numbers, others = _read(words)
        self.moves = others if "searchmoves" in words else []
        self.unread = [] if self.moves else others
        self.seconds = _seconds(numbers, mover, overhead)
        self.simulations = min(numbers.get("nodes", math.inf), _of_depth(numbers))
        self._infinite = "infinite" in words
        self._clock_began = math.inf if "ponder" in words else self.began
        self._stopped = False
        self._may_answer = threading.Event()
        if not (self._infinite or "ponder" in words):
            self._may_answer.set()

    def stop(self) -> None:
        self._stopped = True
        self._may_answer.set()

    def end_pondering(self) -> None:
        self._clock_began = min(self._clock_began, time.monotonic())
        if not self._infinite:
            self._may_answer.set()

    @property
    def is_open_ended(self) -> bool:
        """Whether the client alone will end the search."""
        return not self._may_answer.is_set()

    def is_due(self, timed: bool) -> bool:
        """Tell whether the search must end now. One that is not `timed` ignores the clock."""
        late = time.monotonic() >= self._clock_began + self.seconds
        return self._stopped or (timed and late and not self.is_open_ended)

    def await_leave(self) -> None:
        """An infinite search, or one that ponders, may answer only when it is told to."""
        self._may_answer.wait()


def depth_of(simulations: int) -> int:
    """A tree has no one depth. So each doubling of its simulations counts as one more ply."""
    return max(1, simulations.bit_length())


def _of_depth(numbers: dict[str, int]) -> float:
    return 2 ** (min(max(1, numbers["depth"]), _DEEPEST) - 1) if "depth" in numbers else math.inf


def _read(words: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    """Return the numbers by name, and the words that are no keywords."""
    numbers = {}
    others = []
    rest = iter(words)
    for word in rest:
        if word in _NUMBERS:
            number = next(rest, "")
            if not re.fullmatch(r"-?\d{1,18}", number):
                raise InputError(f"go: {word} needs a whole number, not '{clip(number, 20)}'.")
            numbers[word] = int(number)
        elif word not in (*_FLAGS, "searchmoves"):
            others.append(word)
    return numbers, others


def _seconds(numbers: dict[str, int], mover: int, overhead: float) -> float:
    seconds = numbers.get("movetime", math.inf) / 1000 - overhead
    colour = "wb"[mover]
    if f"{colour}time" in numbers:
        left = numbers[f"{colour}time"] / 1000 - _MOVES_IN_RESERVE * overhead
        increment = numbers.get(f"{colour}inc", 0) / 1000
        moves = min(max(1, numbers.get("movestogo") or _MOVES_AHEAD), _MOVES_AHEAD)
        share = min(left / moves + increment, _LARGEST_SHARE * left)
        seconds = min(seconds, share - overhead)
    return seconds
