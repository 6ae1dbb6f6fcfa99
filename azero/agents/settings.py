"""The settings of players: those that all commands share, and a player's own search options."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from azero.agents.program import EngineConfig
from azero.agents.spec import PROTOCOLS
from azero.base.errors import InputError, clip
from azero.base.settings import NoEffect, Settings, Texts, Trait, listed
from azero.games.catalog import GameConfig
from azero.games.game import Game
from azero.inference.settings import Device
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.search.settings import USUAL_EXPLORATION, PlayRules, SearchRules

R = TypeVar("R", bound=SearchRules)
Recipe = Literal["default", "alphazero"]

NO_SEARCH = "no search and no aids"
RECIPES: dict[str, dict[str, Any]] = {
    "default": PlayRules().model_dump(
        include={"solver", "forced_moves", "softening", "score_weight", "lcb", *USUAL_EXPLORATION}
    ),
    "alphazero": {
        "solver": False,
        "forced_moves": False,
        "softening": 1.0,
        "score_weight": 0.0,
        "lcb": 0.0,
        **USUAL_EXPLORATION,
    },
}
"""The aids of each recipe in play. The cache is none, as it changes no move."""
NO_AIDS = PlayRules(**RECIPES["alphazero"], keep_tree=False)
"""The search that judges a network. An aid would play for it, and so hide what it has learned."""


def fitted_rules(rules: R, checkpoint: Checkpoint | None) -> R:
    """Return the rules for a checkpoint. Search heeds no score that it never learned to foresee."""
    if checkpoint and not checkpoint.about.learned_count:
        return rules.changed(score_weight=0.0)
    return rules


def with_options(rules: PlayRules, options: Sequence[str]) -> PlayRules:
    """Lay a player's own options over `rules`: `recipe=NAME`, `search=RULE` or `KEY=VALUE`."""
    given = dict(_search_option(option) for option in options)
    aids: Mapping[str, Any] = {}
    if "recipe" in given:
        recipe = str(given.pop("recipe"))
        if recipe not in RECIPES:
            raise InputError(f"recipe={clip(recipe)}: it should be {' or '.join(RECIPES)}.")
        aids = RECIPES[recipe]
    values = rules.model_dump()
    if "name" in given or "_target_" in given:  # the command's own rule goes, with its arguments
        values = rules.model_dump(exclude={"target", *rules.arguments})
    return PlayRules.parse({**values, **aids, **given})


def read_option(option: str) -> tuple[str, Any]:
    """Return the key and the value of a spec's `KEY=VALUE`."""
    key, _, text = option.partition("=")
    try:
        return key, json.loads(text.lower())
    except ValueError:
        return key, text


def _search_option(option: str) -> tuple[str, Any]:
    key, value = read_option(option)
    if key == "search":
        key = "_target_" if "." in str(value) else "name"
    return key.removeprefix("search."), value


def describe_search(rules: SearchRules, simulations: int, game: Game | None = None) -> str:
    """Name the simulations and the aids, as in "8 simulations of puct with the solver"."""
    if not simulations:
        return NO_SEARCH
    weight = rules.score_weight_in(game) if game else 0
    aids = {
        "the solver": rules.solver and (game is None or game.is_duel),
        "forced moves": rules.forces_moves_in(game) if game else rules.forced_moves,
        f"softening {rules.softening:g}": rules.softening != 1,
        f"score weight {weight:g}": weight > 0,
    }
    *others, last = [aid for aid, used in aids.items() if used] or ["no aids"]
    listed = f"{', '.join(others)} and {last}" if others else last
    unit = "simulation" if simulations == 1 else "simulations"
    if rules.keep_tree and not rules.count_kept:
        listed += ", on top of a kept tree"
    return f"{simulations} {unit} of {rules.target or rules.name} with {listed}"


_BASELINES = ("random", "rules", "minimax", "mcts")
PlayerSpec = Annotated[str | None, Trait.PLAYERS]
PlayerSpecs = Annotated[Texts, Trait.PLAYERS]
NO_NETWORK = NoEffect(
    "without a player that has a network", lambda command: not command.has_network
)
_NO_UNTRAINED = NoEffect(
    "without an untrained player",
    lambda command: not command.may_have("untrained"),
    only=("blocks", "channels", "features"),
)
_NO_ENGINE = NoEffect("without an engine player", lambda command: not command.may_have(*PROTOCOLS))
_ONLY_GTP = NoEffect(
    "on a GTP engine, whose limits belong in its command",
    lambda command: not command.may_have("engine", "uci"),
    only=("nodes",),
)


class PlayerSettings(Settings):
    """What every command that takes player specs needs to know."""

    game: GameConfig = GameConfig()
    net: Annotated[NetConfig, NO_NETWORK, _NO_UNTRAINED] = NetConfig()
    learner: str | None = None
    """Your own learner, as `module.Class`. Give it to play the checkpoints of a learner that brings
    its own player."""
    trust: Texts = Field(default=[])
    """Your own networks, heads, learners and rules that the players may import, as in [a.Net]."""
    recipe: Annotated[Recipe, NO_NETWORK] = "default"
    """alphazero: search without any aid. The search keys that you give still hold."""
    search: Annotated[PlayRules, NO_NETWORK] = PlayRules()
    engine: Annotated[EngineConfig, _NO_ENGINE, _ONLY_GTP] = EngineConfig()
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
        named = [*self.trust, *self.net.classes, self.learner, self.search.target]
        return {name.replace(":", ".") for name in named if name}

    @property
    def has_network(self) -> bool:
        """Whether some player may have a network."""
        return not self._kinds or not self._kinds <= {*_BASELINES, *PROTOCOLS}

    @property
    def mixes_rules(self) -> bool:
        """Whether a player's own options may choose another rule than `search` does."""
        return any("=" in spec for spec in self._specs)

    def may_have(self, *kinds: str) -> bool:
        """Tell whether some player may be of one of these kinds, such as "engine"."""
        return not self._kinds.isdisjoint(kinds)

    @property
    def _specs(self) -> list[str]:
        keys = self.with_trait(Trait.PLAYERS)
        return [spec for key in keys for spec in listed(getattr(self, key))]

    @property
    def _kinds(self) -> set[str]:
        return {spec.partition(":")[0].strip() for spec in self._specs}

    @classmethod
    def unknown_key(cls, key: str) -> str:
        if key.endswith("simulations"):
            return f"unknown key {key}. Simulations belong to the player, as in runs/NAME:200"
        return super().unknown_key(key)
