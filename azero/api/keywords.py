"""From the keyword arguments of the Python interface to checked settings."""

import os
from collections.abc import Mapping
from typing import Any

from azero.agents.specs import PlayerSettings
from azero.base.errors import InputError
from azero.base.settings import flatten, unflatten
from azero.games.catalog import BUILT_IN
from azero.games.game import Game

GameLike = str | type[Game] | Game | Mapping[str, Any]
_PARTS = ("game", "net", "loss", "optimizer")


def as_settings(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Spell keywords as nested settings: a class as its `_target_`, a choice as its `name`."""
    values = {key: _group(key, value) for key, value in keywords.items()}
    return unflatten({key: _plain(value) for key, value in flatten(values).items()})


def player_settings(game: GameLike | None, keywords: Mapping[str, Any]) -> PlayerSettings:
    """Return the settings of players. They search with PUCT unless told otherwise."""
    chosen = {} if game is None else {"game": type(game) if isinstance(game, Game) else game}
    return PlayerSettings.parse(as_settings({**keywords, **chosen}))


def boards_of(game: GameLike | None, board: str | None) -> list[str | Game]:
    """Return what a Roster takes as its boards. A Game brings its own."""
    if not isinstance(game, Game):
        return [] if board is None else [str(board)]
    if board is not None:
        raise InputError(f"the game already has the board {game.board}. Leave board out.")
    return [game]


def workers_for(workers: int | None, classes: list[str]) -> int | None:
    """Stay in this process if one of `classes` lives in the script or notebook that is running."""
    local = [name for name in classes if name.startswith("__main__.")]
    if local and workers not in (None, 1):
        raise InputError(
            f"other processes cannot import {local[0]}. "
            "Move the class into a module of its own, or use workers=1."
        )
    return 1 if local else workers


def class_name(own: type) -> str:
    """Spell a class as a `_target_`."""
    return f"{own.__module__}.{own.__qualname__}"


def _group(key: str, value: Any) -> Any:
    if key == "search" and isinstance(value, str):
        return {"name": value}
    if key not in _PARTS or not isinstance(value, str | type):
        return value
    value = next((name for name, (own, _) in BUILT_IN.items() if own is value), value)
    named = key == "game" and isinstance(value, str) and "." not in value
    return {"name" if named else "_target_": value}


def _plain(value: Any) -> Any:
    if isinstance(value, type):
        return class_name(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, tuple) else value
