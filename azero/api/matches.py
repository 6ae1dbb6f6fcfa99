"""Play one match, and rate the players of many."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from azero.agents.factory import AgentFactory
from azero.api.keywords import GameLike, boards_of, player_settings
from azero.api.player import Player, PlayerLike, spec_of
from azero.arena import ratings
from azero.arena.results import MatchResult
from azero.arena.settings import TournamentConfig
from azero.arena.tournament import Tournament
from azero.base.errors import InputError, clip
from azero.base.plugins import naming_own_code
from azero.workers.cluster import ClusterSettings


@naming_own_code()
def play_match(
    player: PlayerLike | Player,
    opponent: PlayerLike | Player,
    *,
    games: int = 100,
    openings: str | os.PathLike[str] = "random",
    opening_plies: int = 2,
    openings_judge: str | None = None,
    workers: int = 1,
    game: GameLike | None = None,
    board: str | None = None,
    **settings: Any,
) -> MatchResult:
    """Play each opening from both seats, and return the result from `player`'s side.

    The keywords are those of `load_player` and `azero arena`. It prints and writes nothing.
    """
    loaded = [side for side in (player, opponent) if isinstance(side, Player)]
    if loaded and game is None:
        game = loaded[0].game if board is None else type(loaded[0].game)
    specs = [spec_of(player), spec_of(opponent)]
    common = player_settings(game, settings)
    rules = AgentFactory(specs, common, boards_of(game, board)).games[0]
    for side in loaded:
        if (type(side.game), side.game.board) != (type(rules), rules.board):
            raise InputError(
                f"{side} cannot play {rules.name} {rules.board}. Load it with that game and board."
            )
        side.close()  # jobs start from a player that has built nothing
    match = {
        "games": games,
        "openings": os.fspath(openings) if isinstance(openings, os.PathLike) else openings,
        "opening_plies": opening_plies,
        "openings_judge": openings_judge,
    }
    place = ClusterSettings.parse({"workers": workers})
    config = TournamentConfig.parse(common.model_dump() | match)
    tournament = Tournament(config, specs, [rules], place)
    with place.start_workers(tournament.device) as pool:
        tournament.play(pool)
    return tournament.outcome.results[0]


def rate(matches: Iterable[MatchResult], anchor: str | None = None) -> list[ratings.Rating]:
    """Return the players' Elo on each board, and on `all` if there are several. Best come first.

    `anchor` names the player whose Elo is 0. Without it, the mean is 0. A spec that played with
    several searches counts as several players, each with its search in brackets.
    """
    results = list(matches)
    for result in results:
        if not isinstance(result, MatchResult):
            raise InputError(f"{clip(repr(result))} is no MatchResult. play_match returns one.")
    duels = [result for result in _told_apart(results) if result.players[0] != result.players[1]]
    if not duels:
        raise InputError("rate needs at least one match between two players of different names.")
    names = list(dict.fromkeys(name for duel in duels for name in duel.players))
    if anchor is not None and anchor not in names:
        raise InputError(
            f"the anchor {clip(repr(anchor))} played none of these matches. "
            f"Choose from {clip(', '.join(names), 300)}."
        )
    rated = ratings.rate(duels, anchor)
    known = {(rating.board, rating.player) for rating in rated}
    for duel in duels:
        if (duel.board, duel.players[0]) not in known:
            first = next(other.players[0] for other in duels if other.board == duel.board)
            raise InputError(
                f"no chain of matches on {duel.board} links {duel.players[0]} to "
                f"{anchor or first}, so their Elo cannot be compared. Add a match that does."
            )
    return rated


def _told_apart(results: list[MatchResult]) -> list[MatchResult]:
    searches = defaultdict(set)
    for result in results:
        for name, search in zip(result.players, result.searches, strict=True):
            searches[name].add(search)

    def full_name(result: MatchResult, side: int) -> str:
        name, search = result.players[side], result.searches[side]
        return f"{name} ({search})" if search and len(searches[name]) > 1 else name

    return [replace(match, players=(full_name(match, 0), full_name(match, 1))) for match in results]
