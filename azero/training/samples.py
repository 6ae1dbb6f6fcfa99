"""Samples: what self-play writes and the trainer reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array


class Samples(NamedTuple):
    """N positions of one board, with their training targets."""

    states: Array
    """[N, state length]: compact states, which the trainer encodes when it draws them."""
    policy: Array
    """float16[N, actions]: the search's policy. Illegal moves have 0."""
    value: Array
    """float32[N]: the value target for the player to move."""

    @classmethod
    def join(cls, parts: Sequence["Samples"]) -> "Samples":
        """Return several batches as one."""
        return cls(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        """N."""
        return len(self.states)

    def take(self, rows: Array | slice) -> "Samples":
        """Return some of the samples."""
        return Samples(*(field[rows] for field in self))
