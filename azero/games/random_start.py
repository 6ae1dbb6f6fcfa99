"""Games whose start is drawn at random. What is drawn is an *instance*, which is some numbers."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from azero.base.arrays import Array, Rng, stream
from azero.games.game import Game


class RandomStart(Game):
    """Derive from this too, and write `random_instance` and `start_of` in place of `start`."""

    has_random_start = True

    @abstractmethod
    def random_instance(self, rng: Rng) -> Array:
        """Draw a one-dimensional array of fixed length, such as the coordinates of some cities."""

    @abstractmethod
    def start_of(self, instance: Array) -> Array:
        """Return the state before the first move. It must begin with the instance's numbers."""

    def start(self) -> Array:
        """Return one start, always the same. It shows the type and the length of a state."""
        return self._example_start.copy()

    @cached_property
    def instance_length(self) -> int:
        return len(self.random_instance(stream("example start")))

    @cached_property
    def _example_start(self) -> Array:
        return self.start_of(self.random_instance(stream("example start")))


def new_starts(game: Game, count: int, rng: Rng) -> Array:
    """Return the first states of `count` games. Only a random start uses `rng`."""
    if not (isinstance(game, RandomStart) and count):
        return game.start_batch(count)
    return np.stack([game.start_of(game.random_instance(rng)) for _ in range(count)])
