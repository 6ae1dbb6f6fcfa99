"""Elo ratings from many matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azero.arena.matches.results import MatchResult
from azero.arena.statistics.intervals import Z95

ALL_BOARDS = "all"
_ELO_PER_LOGIT = 400 / math.log(10)


@dataclass(frozen=True)
class Rating:
    """A player's Elo on one board or on all. The anchor has 0, or else the players' mean."""

    board: str
    player: str
    elo: float
    error: float
    """One standard error."""
    games: int


def rate(results: Sequence[MatchResult], anchor: str | None = None) -> list[Rating]:
    """Rate the players on each board, and over all boards if there are several. Best come first.

    Only those are rated whom a chain of matches links to `anchor`, or to the first player.
    """
    duels = [result for result in results if result.players[0] != result.players[1]]
    boards = {duel.board: list[MatchResult]() for duel in duels}
    for duel in duels:
        boards[duel.board].append(duel)
    if len(boards) > 1:
        boards[ALL_BOARDS] = duels
    ratings = []
    for board, own in boards.items():
        if linked := _linked(own, anchor or own[0].players[0]):
            ratings += _fit(board, linked, anchor)
    return ratings


def _linked(results: Sequence[MatchResult], player: str) -> list[MatchResult]:
    reached, before = {player}, 0
    while len(reached) > before:
        before = len(reached)
        for result in results:
            if reached.intersection(result.players):
                reached.update(result.players)
    return [result for result in results if result.players[0] in reached]


def _fit(board: str, results: Sequence[MatchResult], anchor: str | None) -> list[Rating]:
    """Fit a Bradley-Terry model by Newton's method, with a draw as half a win.

    One drawn game is added to each match, so a sweep has a finite rating. The errors carry each
    match's own interval through the fit, so they heed draws, pairing and repeats as it does.
    """
    players = list(dict.fromkeys(name for result in results for name in result.players))
    design = np.zeros((len(results), len(players)))
    for row, result in enumerate(results):
        design[row, [players.index(name) for name in result.players]] = 1, -1
    games = np.array([2 * result.independent_pairs or 1 for result in results])
    points = np.array([result.score for result in results]) * games + 0.5
    games = games + 1
    strength = np.zeros(len(players))
    for _ in range(200):
        expected = 1 / (1 + np.exp(-design @ strength))
        curvature = (design.T * games * expected * (1 - expected)) @ design
        influence = np.linalg.pinv(curvature, rcond=1e-10, hermitian=True) @ design.T
        step = influence @ (points - games * expected)
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    zero = strength.mean()
    if anchor:
        row = players.index(anchor)
        zero, influence = strength[row], influence - influence[row]
    widths = np.array([np.ptp(result.score_interval) for result in results])
    errors = np.sqrt(influence**2 @ (games * widths / (2 * Z95)) ** 2)
    played = np.abs(design).T @ [result.games for result in results]
    elos, errors = np.array([strength - zero, errors]) * _ELO_PER_LOGIT
    return [
        Rating(board, players[i], _rounded(elos[i]), _rounded(errors[i]), int(played[i]))
        for i in np.argsort(-elos, kind="stable")
    ]


def _rounded(elo: float) -> float:
    return round(float(elo), 1) + 0.0  # which turns -0.0 into 0.0
