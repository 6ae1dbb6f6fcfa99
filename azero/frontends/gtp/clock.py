"""One side's time under GTP: main time, and then periods of Canadian overtime."""

UNTIMED_SECONDS = 1.0
"""The thinking time where the client sets no limit."""
_RESERVE = 1.0
"""Seconds that stay untouched where nothing follows the main time."""


class Clock:
    """Counts down itself between the client's reports."""

    def __init__(self, main: float = 0, period: float = 1, stones: int = 0) -> None:
        """A period without stones is GTP's way to say that there is no limit."""
        self._main, self._period, self._period_stones = main, period, stones
        self._has_limit = stones > 0 or period == 0
        self.restart()

    def restart(self) -> None:
        """Begin a game."""
        self.report(self._main, 0, limited=self._has_limit)

    def report(self, left: float, stones: int, limited: bool = True) -> None:
        """Take in `time_left`. No stones means main time."""
        self._left, self._stones, self._limited = left, stones, limited
        if not stones and left <= 0 and self._period_stones:
            self._left, self._stones = self._period + left, self._period_stones

    def spend(self, seconds: float) -> None:
        """Charge a move."""
        if self._stones == 1:  # a new period, whose length only `time_settings` tells
            self.report(0, 0, limited=self._period_stones > 0)
        else:
            self.report(self._left - seconds, max(0, self._stones - 1), self._limited)

    def allowance(self, moves_ahead: int) -> float:
        """Return the seconds for this move. The margins cover the pipes and a busy machine."""
        if not self._limited:
            return UNTIMED_SECONDS
        if self._stones:
            share = self._left / self._stones
        elif self._period_stones:
            share = self._left / moves_ahead + self._period / self._period_stones
        else:
            share = (self._left - _RESERVE) / moves_ahead
        return max(0, 0.5 * share, 0.9 * share - 0.15)
