"""The settings that every command with players shares."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from azero.agents.engine import EngineConfig
from azero.agents.search_options import RECIPES, Recipe
from azero.base.settings import Settings, Texts
from azero.games.catalog import GameConfig
from azero.net.config import Device, NetConfig
from azero.search.config import PlayRules


class PlayerSettings(Settings):
    """What every command that takes player specs needs to know."""

    game: GameConfig = GameConfig()
    net: NetConfig = NetConfig()
    learner: str | None = None
    """Your own learner, as `module.Class`, for checkpoints that only its player can play."""
    trust: Texts = Field(default=[])
    """Your own networks, learners and rules that the players may import, as in [a.Net,b.Net]."""
    recipe: Recipe = "default"
    """alphazero: search without any aid. The search keys that you give still hold."""
    search: PlayRules = PlayRules()
    engine: EngineConfig = EngineConfig()
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    seed: int = Field(default=0, ge=0)
    """The same seed gives the same result."""

    @model_validator(mode="before")
    @classmethod
    def _follow_recipe(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or values.get("recipe") != "alphazero":
            return values
        given = values.get("search", {})
        if isinstance(given, PlayRules):
            given = given.model_dump(exclude_unset=True)
        if not isinstance(given, Mapping):
            return values  # the field's own check words the error
        return {**values, "search": {**RECIPES["alphazero"], **given}}

    @property
    def trusted(self) -> set[str]:
        """The classes that the user has named. No others are imported."""
        named = [*self.trust, self.net.target, self.learner, self.search.target]
        return {name.replace(":", ".") for name in named if name}

    @classmethod
    def unknown_key(cls, key: str) -> str:
        if key.endswith("simulations"):
            return f"unknown key {key}. Simulations belong to the player, as in runs/NAME:200"
        return super().unknown_key(key)
