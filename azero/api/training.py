"""Train from a config object."""

import copy
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from azero.api.keywords import as_settings
from azero.base.errors import InputError
from azero.base.plugins import naming_own_code
from azero.base.settings import flatten, unflatten
from azero.base.shell import enclose
from azero.config.composer import TRAINING_GROUPS, Composer
from azero.config.given import Given, Origin, no_effect
from azero.config.resolve import requested
from azero.config.settings import any_run_settings_type
from azero.config.sources import CHOICES, choice_name
from azero.reports.run_page import RunPage
from azero.run import train as training

_Keys = Mapping[str, Any]


class TrainConfig:
    """The keys of `azero train`, checked at once. A group of keys is a dict.

    TrainConfig(game="connect4", budget={"minutes": 5}, search={"simulations": 32})
    """

    def __init__(self, **keys: Any) -> None:
        self._settle(None, _flat(keys))
        _warn_if_only_a_name(keys.get("experiment"))

    def changed(self, **keys: Any) -> "TrainConfig":
        """Return a copy with these keys replaced. The other keys of their groups stay."""
        new, kept = _flat(keys), Given.of(self._keys)
        if new.keys() & {"game.name", "game._target_"}:  # its arguments go with the old game
            kept = kept.without(lambda key: key.startswith("game."))
        other = copy.copy(self)
        merged = kept.amended(new, Origin.FILE, any_run_settings_type())
        other._settle(self._experiment, merged.values)
        _warn_if_only_a_name(keys.get("experiment"))
        return other

    def to_dict(self) -> dict[str, Any]:
        """Return every setting, with the defaults, as nested dicts."""
        return self._checked.model_dump()

    def __repr__(self) -> str:
        keys = ", ".join(f"{key}={value!r}" for key, value in unflatten(self._keys).items())
        if self._experiment is None:
            return f"TrainConfig({keys})"
        return f"load_experiment({self._experiment!r})" + (f".changed({keys})" if keys else "")

    def _settle(self, experiment: str | None, keys: _Keys) -> None:
        self._experiment: str | None = experiment
        self._keys: _Keys = keys
        choices = {"experiment": experiment, "recipe": keys.get("recipe")}
        if experiment:  # it may have a file for that learner
            choices["learner"] = keys.get("learner")
        self._given = _from_files(choices, keys)
        self._checked = requested(self._given)


def load_experiment(name: str) -> TrainConfig:
    """Return the settings of `azero train experiment=NAME`: one of your files, or a shipped one."""
    config = TrainConfig()
    config._settle(name, {})
    return config


@naming_own_code()
def train(config: TrainConfig) -> Path:
    """Train until the budget is spent, and return the run's folder, which `load_player` takes.

    If `run_dir` holds a run, it goes on, with its stored values for the keys that were not given.
    """
    if not isinstance(config, TrainConfig):
        raise InputError("train takes a TrainConfig, as in train(TrainConfig(boards=['3x3'])).")
    return training.train(config._given, RunPage)


def _flat(keywords: _Keys) -> dict[str, Any]:
    """Return dotted keys. A choice of gate, as in `gate="off"`, becomes the keys that it sets."""
    keys = flatten(as_settings(keywords))
    if isinstance(keys.get("gate"), str | bool):
        return dict(_from_files({"gate": choice_name("gate", keys.pop("gate"))}, keys).values)
    return keys


def _from_files(choices: _Keys, keys: _Keys) -> Given:
    """Return `keys`, laid over what some choices set, such as `recipe=alphazero`."""
    chosen = {group: name for group, name in choices.items() if name is not None}
    if not chosen:
        return Given.of(keys)
    groups = TRAINING_GROUPS if "experiment" in chosen else CHOICES
    composer = Composer("train", any_run_settings_type(), groups)
    overrides = [f"{key}=" + enclose(str(name), "'") for key, name in chosen.items()]
    composed = composer.compose(overrides)
    if unused := list(composed.hydra.values):
        warnings.warn(no_effect(unused, "in Python"), stacklevel=4)
    return composer.resolved(composed, keys)


def _warn_if_only_a_name(name: object) -> None:
    composer = Composer("train", any_run_settings_type(), TRAINING_GROUPS) if name else None
    if composer and name in composer.choices("experiment"):
        warnings.warn(
            f"experiment={name!r} only names the run. For the settings of that experiment, use "
            f"azero.load_experiment({name!r}).",
            stacklevel=3,
        )
