"""Values as a rule should see them where one seat plays for points.

There, a move changes the return by a tiny share of all that can be won. So each node's values are
stretched to the range that rules expect, much as in MuZero.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel

_LEAST_SPREAD = 1e-6


@bare_kernel
def stretch(moves: Array) -> None:
    """Spread the values of one node's moves from -1 to 1. Padding is left alone."""
    low, high = np.inf, -np.inf
    for i in range(len(moves)):
        if moves[i].action >= 0:
            low, high = min(low, moves[i].value), max(high, moves[i].value)
    for i in range(len(moves)):
        if moves[i].action >= 0:
            moves[i].value = (2 * moves[i].value - low - high) / max(high - low, _LEAST_SPREAD)


@kernel
def stretched_rows(table: Array) -> Array:
    """Return a copy of the roots' moves, [B, W], with each row stretched."""
    copy = table.copy()
    for row in range(len(copy)):
        stretch(copy[row])
    return copy
