"""Find the keys that have no effect under the other settings, so that none is dropped silently."""

import contextlib
import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from azero.agents.spec import PROTOCOLS
from azero.base.errors import InputError, clip
from azero.base.plugins import load_target
from azero.base.settings import Settings, flatten
from azero.config.given import Given, Origin
from azero.games.catalog import BUILT_IN
from azero.games.hints import Hints
from azero.learners.kind import learner_kinds

Values = Mapping[str, Any]
Idle = Iterator[tuple[tuple[str, ...], str]]
"""Keys, or groups of keys that end in a dot, and the condition under which they do nothing."""

_RULE_KEYS = {
    "gumbel": ("search.candidates", "search.c_visit", "search.c_scale"),
    "puct": ("search.c_puct", "search.fpu_reduction", "search.noise_"),
    "uct": (),
}
_OFFERED = {
    "net": ("blocks", "channels"),
    "loss": ("value_weight",),
    "optimizer": ("weight_decay",),
}
"""The keys that reach the user's class only if it has an argument of that name."""
_BASELINES = ("random", "rules", "minimax", "mcts", *PROTOCOLS)
_SWITCHES = ("gate.enabled", "probe.every", "wandb.mode")
"""Each turns the rest of its group off."""


def idle_keys(values: Values) -> dict[str, str]:
    """Return the keys without effect among a command's complete flat settings, and why.

    It imports none of the user's code.
    """
    own = _in_training(values) if "budget.minutes" in values else _in_play(values)
    idle: dict[str, str] = {}
    for starts, condition in [*own, *_anywhere(values)]:
        for key in values:
            if key.startswith(starts) and key not in _SWITCHES:
                idle.setdefault(key, condition)
    return idle


def idle_warnings(given: Given, settings: Settings, more: Values | None = None) -> list[str]:
    """Warn about the keys without effect that the user wrote. `more` adds keys and conditions."""
    values, written = flatten(settings.model_dump()), given.at_least(Origin.FILE).values
    if "net.final_count" not in flatten(settings.model_dump(exclude_unset=True)):
        values.pop("net.final_count", None)  # the game or a checkpoint will decide
    idle = _not_taken(values, written) | idle_keys(values) | dict(more or {})
    by_condition = defaultdict(list)
    for key, value in written.items():
        if key in idle and value is not None:
            by_condition[idle[key]].append(f"{key}={clip(str(value))}")
    return [no_effect(keys, condition) for condition, keys in by_condition.items()]


def no_effect(keys: list[str], condition: str) -> str:
    """Word the warning."""
    if len(keys) == 1:
        return f"{keys[0]} has no effect {condition}."
    return f"each of {', '.join(keys)} has no effect {condition}."


def unread_keys(learner: str, keys: Iterable[str]) -> tuple[str, ...]:
    """Return those of `keys` that belong to other learners. The user's own may use AlphaZero's."""
    kinds = learner_kinds()
    own = kinds.get(learner, kinds["alphazero"]).reads
    any_learners = tuple(start for kind in kinds.values() for start in kind.reads)
    return tuple(key for key in keys if key.startswith(any_learners) and not key.startswith(own))


def _anywhere(values: Values) -> Idle:
    if values.get("wandb.mode") == "disabled":
        yield ("wandb.",), "with wandb.mode=disabled"
    if values.get("ray_address") not in (None, "local"):
        yield ("workers",), "on the cluster at ray_address"
    if values.get("search._target_"):
        yield ("search.name",), "beside search._target_"
    if values.get("optimizer._target_"):
        yield ("optimizer.name",), "beside optimizer._target_"
    game = BUILT_IN.get(values.get("game.name") or "")
    countable = game and game.final_count is not Hints.final_count
    counted = game and (game.has_final_count or (countable and values.get("net.final_count", True)))
    if game and not counted and not values.get("game._target_"):
        keys = "search.score_weight", "loss.score_weight", "loss.ownership_weight"
        yield keys, "in a game without a final count"
    if values.get("loss.ownership_weight") == values.get("loss.score_weight") == 0:
        yield ("search.score_weight",), "while loss.ownership_weight and loss.score_weight are 0"
    if values.get("search.forced_moves") is False:
        yield ("search.rules_of_thumb",), "with search.forced_moves=false"


def _rule(values: Values) -> str:
    return str(values.get("search._target_") or values.get("search.name"))


def _other_rules(values: Values) -> Idle:
    if (name := _rule(values)) in _RULE_KEYS:
        for other in _RULE_KEYS.keys() - {name}:
            yield _RULE_KEYS[other], f"under search={name}"


def _in_training(values: Values) -> Idle:
    learner = values["learner"]
    if own := learner_kinds().get(learner):  # the user's own learner may read any key
        yield unread_keys(learner, values), f"on learner={learner}"
        if own.player:
            yield ("gate.strict", "gate.simulations", "probe.simulations"), f"on learner={learner}"
        yield from _other_rules(values)
        yield from _in_learning(values)
        if not values.get("selfplay._target_"):
            yield from _in_selfplay(values)
    if not values["gate.enabled"]:
        yield ("gate.",), "with the gate off"
    if values["gate.every"]:
        yield ("gate.share",), "beside gate.every"
    if not values["probe.every"]:
        yield ("probe.",), "with probe.every=0"
    if values["checkpoints.keep"] == 0:
        yield ("checkpoints.every",), "with checkpoints.keep=0"


def _in_learning(values: Values) -> Idle:
    if values.get("schedule.lr") and values["learner"] in ("alphazero", "muzero"):
        yield ("optimizer.lr", "trainer.decay_from"), "beside schedule.lr"
    if values["device"] not in ("auto", "cpu"):
        yield ("trainer.winograd",), "on a GPU"
    elif values["device"] == "cpu" and values.get("trainer.winograd"):
        yield ("trainer.bf16",), "beside trainer.winograd=true"
    if not values.get("warmup.records"):
        yield ("warmup.epochs",), "without warmup.records"
    if len(values["boards"]) == 1:
        yield ("selfplay.curriculum",), "on one board"
    if values["search.noise_fraction"] == 0:
        yield ("search.noise_alpha",), "with search.noise_fraction=0"
    if not values["budget.until_perfect"]:
        yield ("ppo.stop_reward",), "without budget.until_perfect"


def _in_selfplay(values: Values) -> Idle:
    temperature = values.get("selfplay.temperature")
    if values.get("schedule.simulations"):
        yield ("search.simulations",), "beside schedule.simulations"
    if values.get("schedule.temperature"):
        yield ("selfplay.temperature",), "beside schedule.temperature"
    elif temperature == 0:
        yield ("search.sample_plies",), "with selfplay.temperature=0"
    elif temperature is None and _rule(values) == "gumbel":
        yield ("search.sample_plies",), "under search=gumbel without selfplay.temperature"
    if values["search.sample_plies"] == 0:
        yield ("selfplay.temperature", "schedule.temperature"), "with search.sample_plies=0"
    if values.get("selfplay.resign_below") is None:
        yield ("selfplay.resign_check",), "without selfplay.resign_below"


def _in_play(values: Values) -> Idle:
    specs: list[str] = []
    for key in ("player", "players", "against", "anchor", "openings_judge"):
        named = values.get(key) or []
        specs += [named] if isinstance(named, str) else named
    kinds = {spec.partition(":")[0].strip() for spec in specs}
    if specs and kinds.issubset(_BASELINES) and "ui" not in values:
        yield ("search.", "recipe", "net.", "simulations"), "without a player that has a network"
    if not any("=" in spec for spec in specs):  # a player's own options may choose another rule
        yield from _other_rules(values)
    if values.get("openings") != "balanced":
        yield ("openings_judge",), "without openings=balanced"
    if values.get("openings") not in ("random", "balanced"):
        yield ("opening_plies",), "with openings from a file"
    if values.get("ui") == "web":  # the page offers more players
        return
    yield ("port",), "without ui=web"
    if "untrained" not in kinds:
        yield ("net.blocks", "net.channels", "net.features"), "without an untrained player"
    if kinds.isdisjoint(PROTOCOLS):
        yield ("engine.",), "without an engine player"
    elif "engine" not in kinds:
        yield ("engine.nodes",), "on a GTP engine, whose limits belong in its command"


def _not_taken(values: Values, written: Values) -> dict[str, str]:
    """Find the keys for which the user's own class has no argument."""
    idle: dict[str, str] = {}
    for part, names in _OFFERED.items():
        target = written.get(f"{part}._target_") and values.get(f"{part}._target_")
        if target and any(f"{part}.{name}" in written for name in names):
            with contextlib.suppress(InputError, TypeError, ValueError):  # building it will tell
                taken = inspect.signature(load_target(target)).parameters
                condition = f"on {target}, which has no such argument"
                idle |= {f"{part}.{name}": condition for name in names if name not in taken}
    return idle
