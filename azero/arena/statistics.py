"""The arithmetic behind the arena's intervals, the gate's tests and the scale of Elo."""

import math
from collections.abc import Sequence
from typing import NamedTuple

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
    pairs = independent or len(pair_scores)
    mean = float(pair_scores.mean())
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
    mean = float(samples.mean())
    error = float(samples.std(ddof=1)) / math.sqrt(independent)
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
    tosses = better + worse
    ways = 1
    total = 0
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


_ELO_PER_LOGIT = 400 / math.log(10)


class Meeting(NamedTuple):
    """A match, as far as ratings need it."""

    player: str
    opponent: str
    games: int
    score: float
    variance: float
    """Of the score, over repetitions of the match."""

    @classmethod
    def of(cls, player: str, opponent: str, pair_scores: Array) -> "Meeting":
        """Sum up pairs of games. Half a won and half a lost pair keep the variance above 0."""
        pairs = len(pair_scores)
        score = float(pair_scores.mean())
        seen = float(((pair_scores - score) ** 2).sum())
        unseen = (score**2 + (1 - score) ** 2) / 2
        smoothed = (score * 2 * pairs + 0.5) / (2 * pairs + 1)
        variance = min((seen + unseen) / pairs, smoothed * (1 - smoothed))
        return cls(player, opponent, 2 * pairs, score, variance / pairs)


class Scale(NamedTuple):
    """The players' strengths, with the errors that the luck of their games leaves."""

    place: dict[str, int]
    """Each player's index in the arrays."""
    values: Array
    covariance: Array

    def covariance_of(self, players: Sequence[str]) -> Array:
        rows = [self.place[name] for name in players]
        return self.covariance[np.ix_(rows, rows)]

    def gap(self, player: str, other: str | None) -> tuple[float, float]:
        """Return a player's lead over another, or else over 0, and the variance of that lead."""
        names, signs = ([player, other], [1, -1]) if other else ([player], [1])
        values = self.values[[self.place[name] for name in names]]
        return float(values @ signs), max(0.0, float(signs @ self.covariance_of(names) @ signs))


def linked(meetings: Sequence[Meeting], player: str) -> list[Meeting]:
    """Return the meetings that a chain of meetings links to `player`."""
    reached = {player}
    before = 0
    while len(reached) > before:
        before = len(reached)
        for meeting in meetings:
            if meeting.player in reached or meeting.opponent in reached:
                reached |= {meeting.player, meeting.opponent}
    return [meeting for meeting in meetings if meeting.player in reached]


def fit_elo(meetings: Sequence[Meeting]) -> Scale:
    """Fit a Bradley-Terry model to linked meetings, by Newton's method. The mean Elo is 0.

    A draw is half a win. One drawn game is added to each match, so a sweep has a finite rating.
    The errors carry each match's own variance through the fit.
    """
    names = dict.fromkeys(name for met in meetings for name in (met.player, met.opponent))
    place = {name: index for index, name in enumerate(names)}
    size = len(names)
    players = np.array([place[meeting.player] for meeting in meetings])
    opponents = np.array([place[meeting.opponent] for meeting in meetings])
    games = np.array([meeting.games + 1 for meeting in meetings])
    points = np.array([meeting.score * meeting.games + 0.5 for meeting in meetings])
    logits = np.zeros(size)
    for _ in range(200):
        expected = 1 / (1 + np.exp(logits[opponents] - logits[players]))
        surplus = points - games * expected
        gradient = np.bincount(players, surplus, size) - np.bincount(opponents, surplus, size)
        curvature = _laplacian(players, opponents, games * expected * (1 - expected), size)
        curvature += 1 / size  # this holds the mean, which no game measures
        step = np.linalg.solve(curvature, gradient)
        logits += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            break
    variances = games**2 * np.array([meeting.variance for meeting in meetings])
    influence = np.linalg.inv(curvature)
    covariance = influence @ _laplacian(players, opponents, variances, size) @ influence
    return Scale(place, logits * _ELO_PER_LOGIT, covariance * _ELO_PER_LOGIT**2)


def _laplacian(players: Array, opponents: Array, weights: Array, size: int) -> Array:
    """Return the Laplacian matrix of the graph whose edges are the matches."""
    matrix = np.zeros((size, size))
    np.add.at(matrix, (players, opponents), -weights)
    np.add.at(matrix, (opponents, players), -weights)
    np.fill_diagonal(matrix, matrix.diagonal() - matrix.sum(axis=1))
    return matrix
