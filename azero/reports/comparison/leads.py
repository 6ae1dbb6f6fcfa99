"""The lead of one group over another: in strength, with its interval, and in time.

They are Student's intervals. Each is widened so that all pairs of groups hold together
(Bonferroni), as the first group is only picked once the results are in.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import isotonic_regression

from azero.base.arrays import Array

ERROR_RATE = 0.05
MOST_SEEDS = 100
_FOUR_IN_FIVE = 0.8416
"""The normal distribution's quantile at 0.8."""
_FEWEST_TO_POOL = 3


class _Spread(NamedTuple):
    variance: float
    freedom: int


class Luck(NamedTuple):
    """The variance that the games add to a lead."""

    total: float
    shared: float
    """The part that a group's runs have in common, so that their spread does not show it."""

    @classmethod
    def of(cls, covariance: Array, ours: int) -> "Luck":
        """`covariance` is that of the runs' results. The first so many runs are of one group."""
        theirs = len(covariance) - ours
        weights = np.repeat([1 / ours, -1 / theirs], [ours, theirs])
        total = max(0.0, float(weights @ covariance @ weights))
        shown = 0.0
        for block in (covariance[:ours, :ours], covariance[ours:, ours:]):
            shown += float(block.diagonal().mean() - block.mean()) / max(1, len(block) - 1)
        return cls(total, max(0.0, total - shown))


@dataclass(frozen=True)
class Lead:
    """How far one group's mean lies above another's."""

    size: float
    margin: float
    """Half the width of its interval."""
    seeds_to_settle: int | None
    """With so many in each group, a true lead of this size is found four times in five."""
    mostly_luck: bool
    """Whether more games would narrow the interval much."""

    @property
    def is_clear(self) -> bool:
        """Whether its interval leaves out 0."""
        return abs(self.size) > self.margin + 1e-9


class Leads:
    """Compares any two of some groups, given the result of each of their seeds."""

    def __init__(self, samples: Sequence[Array]) -> None:
        self._samples = samples
        several = {index: sample for index, sample in enumerate(samples) if len(sample) > 1}
        self._spreads = {i: _Spread(float(s.var(ddof=1)), len(s) - 1) for i, s in several.items()}
        self._level = 1 - ERROR_RATE / 2 / max(1, math.comb(len(self._spreads), 2))
        self._alike = _alike(self._spreads)
        pooled = _pooled([self._spreads[index] for index in self._alike])
        self._spreads |= dict.fromkeys(self._alike, pooled)

    def of(self, one: int, other: int, luck: Luck) -> Lead | None:
        """Return the lead of one group over another, or None without two seeds in each."""
        if one not in self._spreads or other not in self._spreads:
            return None
        ours, theirs = self._samples[one], self._samples[other]
        spreads = self._spreads[one], self._spreads[other]
        parts = spreads[0].variance / len(ours), spreads[1].variance / len(theirs)
        if one in self._alike and other in self._alike:
            freedom: float = spreads[0].freedom
        else:
            freedom = _welch_freedom(parts, spreads)
        size = float(ours.mean() - theirs.mean())
        variance = max(sum(parts) + luck.shared, luck.total)  # seeds may agree by chance
        margin = special.stdtrit(freedom, self._level) * math.sqrt(variance)
        seeds = self._seeds_to_settle(size, variance, min(len(ours), len(theirs)))
        return Lead(size, float(margin), seeds, mostly_luck=luck.total > variance / 3)

    def _seeds_to_settle(self, size: float, variance: float, now: int) -> int | None:
        seeds = np.arange(now + 1, MOST_SEEDS + 1)
        freedom = max(2, len(self._alike)) * (seeds - 1)
        errors = special.stdtrit(freedom, self._level) + _FOUR_IN_FIVE
        enough = seeds[errors * np.sqrt(variance * now / seeds) < abs(size)]
        return int(enough[0]) if len(enough) else None


def _alike(spreads: dict[int, _Spread]) -> list[int]:
    """Return the groups that share one estimate of the spread, since few seeds give a poor one.

    A group that spreads clearly wider than the rest keeps its own, by Fisher's F test.
    """
    alike = sorted(spreads, key=lambda index: spreads[index].variance)
    while len(alike) >= _FEWEST_TO_POOL:
        widest = spreads[alike[-1]]
        rest = _pooled([spreads[index] for index in alike[:-1]])
        ratio = special.fdtri(widest.freedom, rest.freedom, 1 - ERROR_RATE / len(alike))
        if widest.variance <= ratio * rest.variance:
            return alike
        alike.pop()
    return []


def _pooled(spreads: Sequence[_Spread]) -> _Spread:
    freedom = sum(spread.freedom for spread in spreads)
    squares = sum(spread.variance * spread.freedom for spread in spreads)
    return _Spread(squares / max(1, freedom), freedom)


def _welch_freedom(parts: Sequence[float], spreads: Sequence[_Spread]) -> float:
    """Return the degrees of freedom of a sum of two variances, after Satterthwaite."""
    squares = sum(part**2 / spread.freedom for part, spread in zip(parts, spreads, strict=True))
    return sum(parts) ** 2 / squares if squares else sum(spread.freedom for spread in spreads)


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
    together_and_alone = [curves, *([curve] for curve in curves)]
    moments = [_reached(*_rising_mean(runs), level) for runs in together_and_alone]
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
