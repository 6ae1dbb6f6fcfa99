"""A long game for one is handed over in segments, so that it teaches before it ends."""

from typing import Any

import numpy as np

from azero.base.arrays import Array

_STAGGER = 37
"""Games that begin together are cut at different plies."""


def segment_starts(ids: Any, plies: Any, length: int) -> Array:
    """Return the first ply of the segment that each ply lies in. A `length` of 0 cuts nothing.

    A game's first segment is up to twice as long, so a short game stays whole.
    """
    if not length:
        return np.zeros_like(plies)
    starts = plies - (plies + ids % length * _STAGGER) % length
    return np.where(starts < length, 0, starts)
