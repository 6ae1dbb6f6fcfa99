"""Games that are played for points, by one to four players."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game


class ScoredGame(Game):
    """Each seat wants the highest return. Write `over` and `returns` in place of `result`.

    Set `seats`, and `return_scale` if a return can lie beyond -1 and 1.
    """

    has_returns = True

    @abstractmethod
    def over(self, state: Array) -> bool:
        """Tell whether the game has ended."""

    @abstractmethod
    def returns(self, state: Array) -> Sequence[float] | Array:
        """Return what each seat has got so far. A step's reward is the change in this."""

    def result(self, state: Array) -> int | None:
        if not self.over(state):
            return None
        return int(first_place(self.returns_batch(state[None]))[0])

    def returns_batch(self, states: Array) -> Array:
        returns = np.array([self.returns(state) for state in states], np.float32)
        return returns.reshape(len(states), self.seats)


def first_place(returns: Array) -> Array:
    """Return the first seat's result from [B, seats]: 1 alone at the top, -1 behind, else 0."""
    if returns.shape[1] == 1:
        return np.zeros(len(returns), np.float32)
    return np.sign(returns[:, 0] - returns[:, 1:].max(axis=1))
