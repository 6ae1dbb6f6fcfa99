"""How far the returns of a game for one fall short of known optima."""

from dataclasses import dataclass

import numpy as np

from azero.arena.statistics import mean_interval
from azero.base.arrays import Array

_ROUNDING = 1e-4
"""A smaller gap counts as none."""


def gaps_of(returns: Array, optima: Array) -> Array:
    """Return each shortfall as a share of its optimum, or as it is where that is 0."""
    return (optima - returns) / np.where(optima == 0, 1, abs(optima))


@dataclass(frozen=True)
class Gap:
    """A player's mean gap, with a 95% interval. One instance gives no interval."""

    mean: float
    low: float | None
    high: float | None
    games: int
    """Those whose optimum is known."""
    optimal: int
    """The games that reached their optimum."""
    beyond: int
    """The games that got more than that."""
    other_sign: bool
    """Whether every return has the other sign than its optimum."""

    @classmethod
    def of(cls, returns: Array, optima: Array, independent: int) -> "Gap | None":
        """An optimum of NaN is not known. So many of the games count as `independent`."""
        known = ~np.isnan(optima)
        if not known.any():
            return None
        returns, optima = returns[known], optima[known]
        gaps = gaps_of(returns, optima)
        independent = min(independent, len(gaps))
        low, high = mean_interval(gaps, independent) if independent > 1 else (None, None)
        return cls(
            mean=float(gaps.mean()),
            low=low,
            high=high,
            games=len(gaps),
            optimal=int((abs(gaps) <= _ROUNDING).sum()),
            beyond=int((gaps < -_ROUNDING).sum()),
            other_sign=bool((optima * returns < 0).all()),
        )

    def __str__(self) -> str:
        mean = f"{self.mean:z.2%}"
        return mean if self.low is None else f"{mean} ({self.low:z.2%} to {self.high:z.2%})"


def doubt_about(gaps: list[Gap]) -> str | None:
    """Say why the optima may be wrong, if the games suggest that."""
    if gaps and all(gap.other_sign for gap in gaps):
        return (
            "every return has the other sign than its optimum. Call the file's column optimum if "
            "it holds returns, and cost if it holds their negatives."
        )
    if beyond := max((gap.beyond for gap in gaps), default=0):
        return (
            f"{beyond:,} games got more than their optimum. Unless that was luck, check the file."
        )
    return None
