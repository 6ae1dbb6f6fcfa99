"""`azero train`."""

from pathlib import Path
from typing import Any

from azero.base.settings import flatten, unflatten
from azero.cli.command import Command
from azero.cli.overrides import key_of
from azero.learners.catalog import train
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
_GROUP_KEYS = {
    "game": ["game.name"],
    "search": ["search.name"],
    "gate": ["gate.enabled", "gate.strict"],
}


def _only_chosen(values: dict[str, Any], overrides: list[str]) -> dict[str, Any]:
    """Keep the values that the user or the experiment chose. A stored run supplies the others."""
    TrainConfig.parse(values)  # name any bad key or value first
    flat, keys = flatten(values), {key_of(override) for override in overrides}
    keys |= {key for group in keys for key in _GROUP_KEYS.get(group, ())}
    wholes = keys - _GROUP_KEYS.keys()  # as in budget={minutes:1}
    typed = {key for key in flat if key in keys or key.partition(".")[0] in wholes}
    defaults = flatten(TrainConfig().model_dump())
    from_files = {key for key in flat if flat[key] != defaults.get(key)}
    if typed & _LIMITS:  # a typed budget replaces the experiment's, and its early stop
        from_files -= {*_LIMITS, "budget.until_perfect"}
    if flat["init_from"]:  # the checkpoint decides the network's size
        from_files -= {"net.blocks", "net.channels", "net.features"}
    if "experiment" not in keys:  # the default experiment gives way
        if flat["run_dir"] and holds_run(Path(flat["run_dir"]).expanduser()):
            from_files &= {"run_dir", "wandb.group"}  # a sweep sets these two
        if keys & {"game", "game._target_", "boards"}:
            from_files -= {"experiment", "boards"}
    return unflatten({key: flat[key] for key in flat if key in typed | from_files})


COMMAND = Command(
    "train",
    USAGE,
    TrainConfig,
    train,
    ("experiment", "learner", "game", "search", "gate"),
    "run_dir",
    _only_chosen,
)
