"""Train from a config object."""

from pathlib import Path
from typing import Any

from azero.api.keywords import as_settings, workers_for
from azero.base.errors import InputError
from azero.base.settings import flatten, unflatten
from azero.learners import catalog
from azero.training import config as complete
from azero.training.choices import choices, chosen_values


class TrainConfig:
    """The keys of `azero train`, checked at once. A group of keys is a dict.

    TrainConfig(game="connect4", budget={"minutes": 5}, search={"simulations": 32})
    """

    def __init__(self, **keys: Any) -> None:
        self._given = as_settings(keys)
        flat = flatten(self._given)
        if "recipe" in flat:
            if flat["recipe"] not in choices("recipe"):
                raise InputError(f"unknown recipe. Choose from {', '.join(choices('recipe'))}.")
            flat = chosen_values("recipe", flat["recipe"]) | flat
        classes = [str(value) for key, value in flat.items() if key.endswith("._target_")]
        workers = workers_for(flat.get("workers"), classes)
        self._checked = complete.TrainConfig.parse(
            unflatten(flat) | ({} if workers is None else {"workers": workers})
        )

    def changed(self, **keys: Any) -> "TrainConfig":
        """Return a copy with these keys replaced. The other keys of their groups stay."""
        new, kept = as_settings(keys), dict(self._given)
        if isinstance(new.get("game"), dict) and new["game"].keys() & {"name", "_target_"}:
            kept.pop("game", None)  # another game has no use for this one's name and arguments
        return TrainConfig(**unflatten(flatten(kept) | flatten(new)))

    def to_dict(self) -> dict[str, Any]:
        """Return every setting, with the defaults, as nested dicts."""
        return self._checked.model_dump()

    def __repr__(self) -> str:
        return f"TrainConfig({', '.join(f'{key}={own!r}' for key, own in self._given.items())})"


def train(config: TrainConfig) -> Path:
    """Train until the budget is spent, and return the run's folder, which `load_player` takes.

    If `run_dir` holds a run, it goes on, with its stored values for the keys that were not given.
    """
    if not isinstance(config, TrainConfig):
        raise InputError("train takes a TrainConfig, as in train(TrainConfig(boards=['3x3'])).")
    return catalog.train(config._checked)
