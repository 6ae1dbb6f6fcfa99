"""Play one match."""

from typing import Any

from azero.agents.own import OwnAgent
from azero.agents.specs import Roster
from azero.api.keywords import GameLike, boards_of, class_name, player_settings, workers_for
from azero.api.player import Player, PlayerLike, spec_of
from azero.arena.results import MatchResult
from azero.arena.tournament import Tournament, TournamentConfig
from azero.base.errors import InputError
from azero.workers.cluster import ClusterSettings


def play_match(
    player: PlayerLike | Player,
    opponent: PlayerLike | Player,
    *,
    games: int = 100,
    opening_plies: int = 2,
    workers: int = 1,
    game: GameLike | None = None,
    board: str | None = None,
    **settings: Any,
) -> MatchResult:
    """Play each random opening from both seats, and return the result from `player`'s side.

    The keywords are those of `load_player` and `azero arena`. It prints and writes nothing.
    """
    loaded = [own for own in (player, opponent) if isinstance(own, Player)]
    if loaded and game is None:
        game = loaded[0].game if board is None else type(loaded[0].game)
    specs, common = [spec_of(player), spec_of(opponent)], player_settings(game, settings)
    rules = Roster(specs, common, boards_of(game, board)).games[0]
    for own in loaded:
        if (type(own.game), own.game.board) != (type(rules), rules.board):
            raise InputError(
                f"{own} cannot play {rules.name} {rules.board}. Load it with that game and board."
            )
        own.close()  # jobs start from a player that has built nothing
    sizes = {"games": games, "opening_plies": opening_plies}
    tournament = Tournament(TournamentConfig.parse(common.model_dump() | sizes), specs, [rules])
    agents = [spec.agent.inner for spec in specs if isinstance(spec.agent, OwnAgent)]
    classes = [common.net.target or "", *(class_name(type(own)) for own in [rules, *agents])]
    place = ClusterSettings.parse({"workers": workers_for(workers, classes)})
    with place.start_workers(common.device) as pool:
        tournament.play(pool)
    return tournament.outcome.results[0]
