"""The arithmetic behind the arena's intervals and the gate's tests."""

import math

import numpy as np

from azero.base.arrays import Array

Z95 = 1.959964
_STUDENT_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306)
_OUTCOMES = (0.0, 0.25, 0.5, 0.75, 1.0)


def score_interval(pair_scores: Array, independent: int | None = None) -> tuple[float, float]:
    """Return a 95% interval for the mean score, from the scores of pairs of games.

    It holds each mean m that a score test accepts: (mean - m)^2 <= z^2 * variance / n, with the
    variance of the likeliest distribution of pair scores whose mean is m. For wins and losses
    alone that is Wilson's interval. It never has zero width, not even after all draws or a sweep.
    n is the number of `independent` pairs.
    """
    if not len(pair_scores):
        return 0.0, 1.0
    pairs, mean = independent or len(pair_scores), float(pair_scores.mean())
    shares = [float(np.mean(pair_scores == outcome)) for outcome in _OUTCOMES]

    def edge(outside: float) -> float:
        if outside == mean:
            return outside
        inside = mean
        for _ in range(22):
            middle = (inside + outside) / 2
            if pairs * (mean - middle) ** 2 <= Z95**2 * _variance_if(middle, mean, shares):
                inside = middle
            else:
                outside = middle
        return outside

    return edge(0.0), edge(1.0)


def _variance_if(target: float, mean: float, shares: list[float]) -> float:
    """Return the variance of the likeliest distribution with mean `target`.

    That distribution is share / (1 + t * (outcome - target)) for the t that gives it this mean,
    and its variance works out to (mean - target) / t. Where no t does, t stops at the limit at
    which the extreme outcome, never seen, takes the missing weight.
    """
    extreme = 0 if mean > target else 1
    low, high = 0.0, 1 / (target - extreme)
    gaps = [(share, x - target) for share, x in zip(shares, _OUTCOMES, strict=True) if share]
    for _ in range(30):
        t = (low + high) / 2
        if t * sum(share * gap / (1 + t * gap) for share, gap in gaps) > 0:
            low = t
        else:
            high = t
    return (mean - target) / high


def mean_interval(samples: Array, independent: int) -> tuple[float, float]:
    """Return Student's 95% interval for the mean of samples, at least 2 of them `independent`."""
    mean, error = float(samples.mean()), float(samples.std(ddof=1)) / math.sqrt(independent)
    reach = _student_95(independent - 1) * error
    return mean - reach, mean + reach


def _student_95(freedom: int) -> float:
    """Return Student's t, from a table and then by the Cornish-Fisher expansion."""
    if freedom <= len(_STUDENT_95):
        return _STUDENT_95[freedom - 1]
    z = Z95
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def sign_test(better: int, worse: int) -> float:
    """Return the chance of at least `worse` setbacks in `better + worse` tosses of a fair coin."""
    tosses, ways, total = better + worse, 1, 0
    for successes in range(better + 1):
        total += ways
        ways = ways * (tosses - successes) // (successes + 1)
    return total / 2**tosses


def evidence(won: int, lost: int, edge: float) -> float:
    """Return the log-likelihood ratio of "wins the share `edge` of decisive pairs" to "half"."""
    return won * math.log(2 * edge) + lost * math.log(2 * (1 - edge))


def elo_of(score: float, games: int) -> float:
    """Return the Elo difference that a score shows. One more, drawn, game keeps it finite."""
    smoothed = (score * games + 0.5) / (games + 1)
    return 400 * math.log10(smoothed / (1 - smoothed))
