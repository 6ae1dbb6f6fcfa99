"""Elo ratings from many matches."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from azero.arena.results import MatchResult
from azero.arena.statistics import Z95, Meeting, fit_elo, linked

ALL_BOARDS = "all"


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
    for board, on_board in boards.items():
        ratings += _rate_on(board, on_board, anchor)
    return ratings


def _rate_on(board: str, results: Sequence[MatchResult], anchor: str | None) -> list[Rating]:
    meetings = linked([_meeting(result) for result in results], anchor or results[0].players[0])
    if not meetings:
        return []
    scale = fit_elo(meetings)
    games = Counter[str]()
    ratings = []
    for result in results:
        games.update(dict.fromkeys(result.players, result.games))
    for player in scale.place:
        elo, variance = scale.gap(player, anchor)
        error = _rounded(math.sqrt(variance))
        ratings.append(Rating(board, player, _rounded(elo), error, games[player]))
    return sorted(ratings, key=lambda rating: -rating.elo)


def _meeting(result: MatchResult) -> Meeting:
    """The variance comes from the match's interval, which heeds draws, pairing and repeats."""
    low, high = result.score_interval
    error = (high - low) / (2 * Z95)
    return Meeting(*result.players, 2 * result.independent_pairs or 1, result.score, error**2)


def _rounded(elo: float) -> float:
    return round(float(elo), 1) + 0.0  # which turns -0.0 into 0.0
