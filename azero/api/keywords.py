"""From the keyword arguments of the Python interface to checked settings."""

import os
from collections.abc import Mapping
from typing import Any

from azero.agents.settings import PlayerSettings
from azero.base.errors import InputError
from azero.base.plugins import target_of
from azero.base.settings import flatten, unflatten
from azero.config.given import PARTS, full_key, names_class
from azero.games.catalog import BUILT_IN, config_of
from azero.games.game import Game

GameLike = str | type[Game] | Game | Mapping[str, Any]


def as_settings(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Spell keywords as nested settings: a class as its `_target_`, a choice as its `name`."""
    values = {key: _group(key, value) for key, value in keywords.items()}
    plain = {key: _plain(value) for key, value in flatten(values).items()}
    return unflatten({full_key(key, value): value for key, value in plain.items()})


def player_settings(game: GameLike | None, keywords: Mapping[str, Any]) -> PlayerSettings:
    """Return the settings of players. They search with PUCT unless told otherwise."""
    chosen = {} if game is None else {"game": config_of(game) if isinstance(game, Game) else game}
    return PlayerSettings.parse(as_settings({**keywords, **chosen}))


def boards_of(game: GameLike | None, board: str | None) -> list[str | Game]:
    """Return what a AgentFactory takes as its boards. A Game brings its own."""
    if not isinstance(game, Game):
        return [] if board is None else [str(board)]
    if board is not None:
        raise InputError(f"the game already has the board {game.board}. Leave board out.")
    return [game]


def _group(key: str, value: Any) -> Any:
    if key not in PARTS or not isinstance(value, str | type):
        return value
    value = next((name for name, kind in BUILT_IN.items() if kind is value), value)
    named = key in ("game", "search") and isinstance(value, str) and not names_class(value)
    return {"name" if named else "_target_": value}


def _plain(value: Any) -> Any:
    if isinstance(value, type):
        return target_of(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    return [_plain(entry) for entry in value] if isinstance(value, tuple | list) else value
