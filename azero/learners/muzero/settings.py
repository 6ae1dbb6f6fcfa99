"""The settings of MuZero: AlphaZero's, less its aids, and those of the model."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from azero.base.errors import InputError
from azero.base.settings import Settings
from azero.games.game import Game
from azero.inference.load import exact_runtime
from azero.learners.alphazero.settings import AlphaZeroSettings


class MuZeroConfig(Settings):
    """How the model is trained."""

    unroll: int = Field(default=3, ge=1, le=50)
    """The moves that the model follows from each sample."""
    consistency_weight: float = Field(default=2.0, ge=0)
    """The weight of making the state after a move equal that of the real next position."""


class MuZeroSettings(AlphaZeroSettings):
    """The groups of keys that MuZero reads."""

    muzero: MuZeroConfig = MuZeroConfig()


def require_playable(game: Game) -> None:
    """Refuse a game that the model cannot stand in for."""
    if game.seats > 2 or (game.seats == 2 and game.has_chance):
        reason = "has chance" if game.seats == 2 else f"has {game.seats} players"
        raise InputError(
            "MuZero plays games for one, and games for two without chance, and "
            f"{game.name} {reason}. Use learner=alphazero."
        )


def automatic(config: Any, games: Sequence[Game]) -> dict[str, Any]:
    """Switch off what needs the rules, and input features unless the user asked for them."""
    if config.learner != "muzero":
        return {}
    require_playable(games[0])
    search, given = config.search, config.search.model_fields_set
    refused = {f"search.{aid}=true": aid in given and getattr(search, aid) for aid in _AIDS}
    refused["net._target_"] = config.net.target
    refused["net.final_count=true"] = config.net.final_count
    refused["selfplay.evaluator=int8"] = config.selfplay.evaluator == "int8"
    for key in filter(refused.get, refused):
        raise InputError(f"learner=muzero cannot use {key}. Leave it out.")
    values: dict[str, Any] = {f"search.{aid}": False for aid in _AIDS}
    if "features" not in config.net.model_fields_set:
        values["net.features"] = False
    if config.device == "cpu" and not config.selfplay.evaluator:
        values["selfplay.evaluator"] = exact_runtime(config.net, "cpu")
    return values


_AIDS = ("solver", "forced_moves", "cache")
