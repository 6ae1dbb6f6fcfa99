"""The engine's time: what a Gomocup client allows, and how much of it one move may take."""

import math
from typing import NamedTuple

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
        """Begin a game."""
        self._reported, self._spent = math.inf, 0.0

    def spend(self, seconds: float) -> None:
        """Charge a move to the game."""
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
