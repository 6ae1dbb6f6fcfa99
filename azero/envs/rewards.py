"""What the end of a game pays."""

from typing import NamedTuple


class Rewards(NamedTuple):
    """The reward at the end of a game. Every step before it gives 0."""

    win: float = 1.0
    draw: float = 0.0
    loss: float = -1.0

    def of(self, outcome: int) -> float:
        """Return the reward for a player's own outcome: 1, 0 or -1."""
        return float((self.draw, self.win, self.loss)[outcome])
