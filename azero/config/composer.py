"""Compose a command's config with Hydra, and tell from it what the user gave."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from azero.base.catalog import OPENSPIEL
from azero.base.errors import InputError, clip, suggest
from azero.base.settings import Settings
from azero.config.given import PARTS, Given, Origin
from azero.config.layers import given_by
from azero.config.sources import CHOICES, PRIMARY, sources

TRAINING_GROUPS = ("experiment", "learner", "recipe", "game", "search", "gate")
_OWN_CLASS = "or your own module.Class"
_OTHER_CHOICES = {
    "game": [f"{OPENSPIEL}NAME", _OWN_CLASS],
    "search": [_OWN_CLASS],
    "learner": [_OWN_CLASS],
}


@dataclass(frozen=True)
class Composed:
    """What Hydra made of some overrides. Its interpolations are not yet resolved."""

    config: DictConfig
    given: Given
    hydra: Given
    """Hydra's own keys, as far as the user gave them."""


class Composer:
    """Knows a command's keys and groups, and the places where config files are."""

    def __init__(
        self,
        name: str,
        settings: type[Settings],
        groups: Sequence[str],
        folders: Sequence[Path] = (),
        search_path: Sequence[str] = (),
    ) -> None:
        if version.getbase() is None:
            version.setbase("1.3")
        setup_globals()
        self.name, self.settings, self.groups = name, settings, groups
        self._resolved_once: dict[str, Any] = {}  # so that all jobs of a sweep get one ${now:...}
        places = create_config_search_path(None)
        for place in search_path:
            places.prepend("hydra.searchpath", place, SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(places)
        plain_keys = {*TRAINING_GROUPS, *(key for key, _, _ in settings.described())} - set(groups)
        self.loader.repository.sources[1:1] = sources(self._primary(), folders, plain_keys)

    def _primary(self) -> dict[str, Any]:
        """Hydra checks overrides against the defaults in here. They never count as given."""
        defaults: list[Any] = ["_self_"]
        for group in CHOICES:
            if group in self.groups:
                defaults.append({group: "alphazero" if group == "learner" else None})
        if "experiment" in self.groups:
            defaults.append({"experiment": "tictactoe"})
            defaults.append({"optional experiment_learner": "${experiment}_${learner}"})
        defaults += [{f"override hydra/{kind}_logging": "none"} for kind in ("job", "hydra")]
        own = {"output_subdir": None, "job": {"name": self.name}}
        return {"defaults": defaults, "hydra": own, **self.settings().model_dump()}

    def choices(self, group: str) -> list[str]:
        """Name a group's choices, the user's too."""
        return self.loader.get_group_options(group)

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Compose the config files and the overrides. Those that list several values wait."""
        with self.explained():
            try:
                found = self.loader.compute_defaults_list(PRIMARY, list(overrides), RunMode.RUN)
            except RecursionError:
                raise InputError(
                    "a config file inherits from itself. Check its defaults list. "
                    "To build on a shipped experiment, give your file another name."
                ) from None
            config = self.loader.load_configuration(
                PRIMARY, list(overrides), RunMode.RUN, validate_sweep_overrides=False
            )
            given = given_by(self.loader, found, self.settings)
        own = given.without(lambda key: key.partition(".")[0] == "hydra")
        return Composed(config, own, given.without(own.values.__contains__))

    def resolved(self, composed: Composed, keywords: Mapping[str, Any] = {}) -> Given:
        """Return what was given, with each interpolation replaced by its value.

        Python's `keywords` go on top. Files may refer to them, but they hold no interpolations.
        """
        config = composed.config
        given = composed.given.amended(keywords, Origin.TYPED, self.settings)
        with self.interpolating(config):
            for key, value in given.values.items():
                with contextlib.suppress(OmegaConfBaseException):  # a keyword may be any object
                    OmegaConf.update(config, key, value, merge=False, force_add=True)
            keys = [_setting(config, key) for key in given.values]
            values = {k: keywords[k] if k in keywords else _plain(config, k) for k in keys}
        return Given(values, dict(zip(keys, given.origins.values(), strict=True)))

    @contextlib.contextmanager
    def interpolating(self, config: DictConfig) -> Iterator[None]:
        """Let `${hydra:...}` read `config` meanwhile."""
        current = HydraConfig.instance()
        before = current.cfg
        OmegaConf.set_cache(config, OmegaConf.get_cache(config) | self._resolved_once)
        try:
            with self.explained():
                current.set_config(config)
                yield
        finally:
            current.cfg, self._resolved_once = before, OmegaConf.get_cache(config)
            OmegaConf.set_readonly(config.hydra, False)

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Reword Hydra's errors as short messages."""
        try:
            yield
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        text = str(error) or str(error.__cause__)
        if isinstance(error, MissingConfigException):
            group, _, choice = (error.missing_cfg_file or "").rpartition("/")
            if options := self.choices(group):
                hint = suggest(choice, options)
                if group == "hydra/launcher":
                    hint += " Launchers come with the sweep extra."
                listed = ", ".join([*options, *_OTHER_CHOICES.get(group, [])])
                return f"unknown {group} {clip(choice)}.{hint} Choose from {listed}."
        if isinstance(error, OverrideParseException):
            return f"cannot read the override {clip(error.override)}. Write it as key=value."
        found = re.match(r"Could not override '([^']*)'", text)
        if found and "use +" in text and "default list" not in text:
            key = re.sub(r"^learner_arguments\.", "learner.", found[1])
            if key.partition(".")[0] in (*PARTS, "learner"):
                plus = " An argument for your own class starts with a +."
                return self.settings.unknown_key(key) + plus
            return self.settings.unknown_key(key)
        return clip(" ".join(text.split("full_key")[0].split("Config search path")[0].split()), 300)


def _setting(config: DictConfig, key: str) -> str:
    """Return the setting that a key belongs to: `boards` for `boards.0`."""
    parent, _, index = key.rpartition(".")
    is_item = index.isdecimal() and OmegaConf.is_list(OmegaConf.select(config, parent))
    return parent if is_item else key


def _plain(config: DictConfig, key: str) -> Any:
    value = OmegaConf.select(config, key, throw_on_missing=True)
    if OmegaConf.is_config(value):
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    return value
