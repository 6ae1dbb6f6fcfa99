"""How many times sooner a group reaches the strength that the baseline ends with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from azero.base.arrays import Array

Points = tuple[Array, Array]


class Sooner(NamedTuple):
    """A factor, which is 0 if that strength is never reached."""

    group: float
    runs: list[float]

    def __str__(self) -> str:
        group, low, high = map(_times, (self.group, min(self.runs), max(self.runs)))
        return group if low == high else f"{group} ({low} to {high})"


def sooner(curves: Sequence[Points], baseline: Sequence[Points]) -> Sooner | None:
    """Compare with the moment at which the baseline itself first has its final strength.

    Else a baseline that levels off early would make every group look quick. None if either has
    that strength from its first point on.
    """
    x, y = _rising_mean(baseline)
    level = float(y[-1])
    moments = [_reached(*_rising_mean(own), level) for own in [curves, *([own] for own in curves)]]
    reference = _reached(x, y, level)
    if reference is None or None in moments:
        return None
    group, *runs = (reference / moment for moment in moments if moment)
    return Sooner(group, runs)


def _rising_mean(curves: Sequence[Points]) -> Points:
    """Average some runs, and even out the dips that the luck of the games leaves."""
    start = max(x[0] for x, _ in curves)
    grid = np.unique(np.concatenate([x[x >= start] for x, _ in curves]))
    mean = np.mean([np.interp(grid, x, y) for x, y in curves], axis=0)
    return grid, isotonic_regression(mean).x


def _reached(x: Array, y: Array, level: float) -> float | None:
    """Return where a rising curve first has a level: infinity if never, and None if at once."""
    (there,) = np.nonzero(y >= level - 1e-9)
    if not len(there):
        return np.inf
    step = slice(there[0] - 1, there[0] + 1)
    return float(np.interp(level, y[step], x[step])) if there[0] else None


def _times(factor: float) -> str:
    return f"{factor:.1f}x" if factor else "never"
