"""Put players on one scale of Elo, from the matches between some of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array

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
        pairs, score = len(pair_scores), float(pair_scores.mean())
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
        """Return the covariance of some players' values."""
        rows = [self.place[name] for name in players]
        return self.covariance[np.ix_(rows, rows)]

    def gap(self, player: str, other: str | None) -> tuple[float, float]:
        """Return a player's lead over another, or else over 0, and the variance of that lead."""
        names, signs = ([player, other], [1, -1]) if other else ([player], [1])
        values = self.values[[self.place[name] for name in names]]
        return float(values @ signs), max(0.0, float(signs @ self.covariance_of(names) @ signs))


def linked(meetings: Sequence[Meeting], player: str) -> list[Meeting]:
    """Return the meetings that a chain of meetings links to `player`."""
    reached, before = {player}, 0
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
    names = dict.fromkeys(name for own in meetings for name in (own.player, own.opponent))
    place, size = {name: index for index, name in enumerate(names)}, len(names)
    players = np.array([place[own.player] for own in meetings])
    opponents = np.array([place[own.opponent] for own in meetings])
    games = np.array([own.games + 1 for own in meetings])
    points = np.array([own.score * own.games + 0.5 for own in meetings])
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
    variances = games**2 * np.array([own.variance for own in meetings])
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
