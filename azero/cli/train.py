"""`azero train`."""

from typing import Any

from azero.base.files import user_path
from azero.base.settings import flatten, unflatten
from azero.cli.command import Command
from azero.cli.overrides import key_of
from azero.learners.catalog import train
from azero.training.choices import choices, chosen_values
from azero.training.config import TrainConfig
from azero.training.state import holds_run

USAGE = """
    usage: azero train [key=value ...]

    Learn a game by self-play. The same command with the same run_dir resumes a run.

      azero train
      azero train 'boards=[3x3,5x5k4,6x6k4]' budget.minutes=10 run_dir=runs/sizes
      azero train -m experiment=gomoku6 search=gumbel,puct seed=0,1,2
"""
_LIMITS = {"budget.minutes", "budget.iterations", "budget.evaluations"}
_GROUPS = ("recipe", "game", "search", "gate")
GROUPS = ("experiment", "learner", *_GROUPS)


def _typed_groups(overrides: list[str]) -> dict[str, Any]:
    """Return what the built-in group choices among `overrides` set. They beat any experiment."""
    values: dict[str, Any] = {}
    typed = dict(override.partition("=")[::2] for override in overrides)
    for group in _GROUPS:
        if typed.get(group) in choices(group):
            values |= chosen_values(group, typed[group])
    return values


def only_chosen(values: dict[str, Any], overrides: list[str]) -> dict[str, Any]:
    """Keep the values that the user or the experiment chose. A stored run supplies the others."""
    keys, chosen = {key_of(override) for override in overrides}, _typed_groups(overrides)
    wholes = keys.difference(_GROUPS)  # as in budget={minutes:1}
    kept = {key for key in chosen if key not in keys and key.split(".")[0] not in wholes}
    flat = flatten(values) | {key: chosen[key] for key in kept}
    typed = {key for key in flat if key in keys or key in chosen or key.split(".")[0] in wholes}
    defaults = flatten(TrainConfig().model_dump())
    from_files = {key for key in flat if flat[key] != defaults.get(key)}
    if typed & _LIMITS:  # a typed budget replaces the experiment's, and its early stop
        from_files -= {*_LIMITS, "budget.until_perfect"}
    if flat["init_from"]:  # the checkpoint decides the network's size
        from_files -= {"net.blocks", "net.channels", "net.features"}
    if "experiment" not in keys:  # the default experiment gives way
        if flat["run_dir"] and holds_run(user_path(flat["run_dir"])):
            from_files &= {"run_dir", "wandb.group"}  # a sweep sets these two
        if keys & {"game", "game._target_", "boards", "init_from"}:
            from_files -= {"experiment", "boards"}
        if "game" not in keys:
            from_files.discard("game.name")
    return unflatten({key: flat[key] for key in flat if key in typed | from_files})


COMMAND = Command("train", USAGE, TrainConfig, train, GROUPS, "run_dir", only_chosen)
