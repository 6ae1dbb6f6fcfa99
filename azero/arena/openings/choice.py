"""From the key `openings` to the openings of each board."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from azero.agents.spec import Spec, read_spec
from azero.agents.specs import AgentFactory
from azero.arena.config import TournamentConfig
from azero.arena.openings.balanced import balanced_openings, level_openings
from azero.arena.openings.from_file import file_openings
from azero.arena.openings.random_moves import Openings, random_openings
from azero.base.errors import InputError, clip, suggest
from azero.base.files import user_path
from azero.base.seeds import stream
from azero.games.catalog import named_by
from azero.games.game import Game
from azero.games.records.reader import left_out, read_games
from azero.games.records.record import Record

_KINDS = ("random", "balanced")


def with_board_of_openings(config: TournamentConfig, players: Sequence[Spec]) -> TournamentConfig:
    """Take the game and the boards from a file of openings, if nothing else names a board."""
    path = _file_of(config)
    if path is None or config.boards or any(spec.checkpoint for spec in players):
        return config
    game, boards = named_by(path, config.game)
    return config.model_copy(update={"game": game, "boards": boards})


def choose_openings(
    config: TournamentConfig, factory: AgentFactory, players: Sequence[Spec]
) -> tuple[dict[Game, Openings], list[str]]:
    """Return the openings that all matches of each board play, and any warnings."""
    plies, count, judge = config.opening_plies, (config.games + 1) // 2, config.openings_judge
    rngs = {game: stream(config.seed, "openings", str(game.board)) for game in factory.games}
    if judge and config.openings != "balanced":
        raise InputError("openings_judge picks balanced openings. Add openings=balanced.")
    if path := _file_of(config):
        records = _read(path, factory.games, players, config.game.arguments)
        chosen = {g: file_openings(path, records, g, plies, count, rngs[g]) for g in rngs}
        return chosen, list(left_out(path, records))
    if config.openings == "balanced":
        factory.games[0].require_duel("openings=balanced", "Use openings=random.")
    settings = config.model_copy(update={"game": factory.game})
    if judge:
        spec = read_spec(judge)
        return {g: level_openings(g, plies, count, rngs[g], settings, spec) for g in rngs}, []
    if config.openings == "balanced":
        return {g: balanced_openings(g, plies, count, rngs[g], settings, players) for g in rngs}, []
    return {game: random_openings(game, plies, count, rng) for game, rng in rngs.items()}, []


def _file_of(config: TournamentConfig) -> Path | None:
    if config.openings in _KINDS:
        return None
    path = user_path(config.openings)
    if not os.path.exists(path):  # noqa: PTH110  # Path.exists raises on a name that is too long
        raise InputError(
            f"openings={clip(config.openings, 200)}: there is no such file."
            f"{suggest(config.openings, _KINDS)} Give random, balanced, or a file of positions."
        )
    return path


def _read(
    path: Path, games: Sequence[Game], players: Sequence[Spec], fixed: Collection[str]
) -> list[Record]:
    records = read_games(path, *games, fixed=fixed)
    engines = any(spec.kind == "engine" for spec in players)
    if engines and any(record.actions is None for record in records):
        raise InputError(
            f"{path} sets boards up without their moves, and an engine needs the moves. "
            "Use a file that lists them."
        )
    return records
