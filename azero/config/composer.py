"""Have Hydra compose a command's config, and tell from it what the user gave."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from azero.base.catalog import DEFAULT_LEARNER
from azero.base.errors import InputError, clip
from azero.base.settings import Settings, flatten, unflatten
from azero.config.given import PARTS, Given, Origin
from azero.config.sources import CHOICES, CLASSES, ORIGINS, REQUIRED, Source

TRAINING_GROUPS = ("experiment", *CHOICES)
_PRIMARY = "_azero_"
"""The name of the config that every composition starts from."""
_HYDRA_VERSION = "1.3"

Plugins.instance().register(Source)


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
        self.name = name
        self.settings = settings
        self.groups = groups
        self._folders = [*folders, Path.cwd() / "conf", Path.cwd()]
        self._search_path = search_path
        self._defaults = {key: None for key, _, _ in settings.described()} | settings().flat()
        self._resolved_once: dict[str, Any] = {}  # so that all jobs of a sweep get one ${now:...}

    def choices(self, group: str) -> list[str]:
        return self._source(()).choices(group)

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        loader: Any = SimpleNamespace(get_group_options=lambda group, **_: self.choices(group))
        with self.explained():
            return OverridesParser.create(loader).parse_overrides(list(overrides))

    def compose(self, overrides: Sequence[str]) -> Composed:
        """Compose the config files and the overrides. Those that list several values wait."""
        parsed = self.parse(overrides)
        self._store_primary([override.key_or_group for override in parsed])
        single = [override for override in parsed if not override.is_sweep_override()]
        lines = [override.input_line or "" for override in single]
        with self.explained(), _own_hydra(self.name):
            try:
                config = hydra.compose(_PRIMARY, lines, return_hydra_config=True)
            except RecursionError:
                raise InputError(
                    "a config file inherits from itself. Check its defaults list. "
                    "To build on a shipped experiment, give your file another name."
                ) from None
        given = self._given(config, single)
        ours = given.without(lambda key: key.startswith("hydra."))
        return Composed(config, ours, given.without(ours.values.__contains__))

    def launch(self, task: Callable[[], object], overrides: Sequence[str]) -> None:
        """Have `hydra.main` call `task` for each job. The overrides must have been composed."""
        typed = sys.argv

        def job(config: DictConfig) -> None:
            sys.argv = typed  # the run records it
            task()

        main = hydra.main(None, _PRIMARY, _HYDRA_VERSION)(job)
        raising = mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1")  # or Hydra prints and exits
        with self.explained(), raising, mock.patch.object(sys, "argv", [self.name, *overrides]):
            main()

    def resolved(self, composed: Composed, keywords: Mapping[str, Any] = {}) -> Given:
        """Return what was given, with each interpolation replaced by its value.

        Python's `keywords` go on top. Files may refer to them, but they hold no interpolations.
        """
        config = composed.config
        given = composed.given.amended(keywords, Origin.TYPED, self.settings)
        with self.interpolating(config):
            for key, value in keywords.items():
                with contextlib.suppress(OmegaConfBaseException):  # a keyword may be any object
                    OmegaConf.update(config, key, value, merge=False, force_add=True)
            values = {k: keywords[k] if k in keywords else _plain(config, k) for k in given.values}
        for key in values:
            if str(given.values[key]) == REQUIRED:
                raise InputError(f"a config file leaves {key} open with ???. Add {key}=VALUE.")
        return Given(values, given.origins)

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
            current.cfg = before
            self._resolved_once = OmegaConf.get_cache(config)
            OmegaConf.set_readonly(config.hydra, False)

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Reword Hydra's errors as short messages."""
        try:
            yield
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(self._explain(error)) from None

    def _source(self, typed: Iterable[str]) -> Source:
        keys = [*TRAINING_GROUPS, *(key for key in self._defaults if "." not in key)]
        return Source.of(self._folders, [key for key in keys if key not in self.groups], typed)

    def _store_primary(self, overridden: Sequence[str]) -> None:
        """Hydra checks overrides against the defaults in here. They never count as given.

        A choice that was typed comes after the experiment, and so wins over it.
        """
        typed = [group for group in self.groups if group in overridden]
        choices = [group for group in CHOICES if group in self.groups]
        order = [group for group in choices if group not in typed]
        order += ["experiment", "optional experiment_learner"] * ("experiment" in self.groups)
        order += [group for group in choices if group in typed]
        usual = {
            "learner": DEFAULT_LEARNER,
            "experiment": "tictactoe",
            "optional experiment_learner": "${experiment}_${learner}",
        }
        defaults = ["_self_", *({group: usual.get(group)} for group in order)]
        defaults += [{f"override hydra/{kind}_logging": "none"} for kind in ("job", "hydra")]
        places = [self._source(typed).full_path(), *self._search_path]
        hydras = {"output_subdir": None, "job": {"name": self.name}, "searchpath": places}
        primary = {"defaults": defaults, "hydra": hydras, **unflatten(self._defaults)}
        ConfigStore.instance().store(_PRIMARY, primary)

    def _given(self, config: DictConfig, overrides: Sequence[Override]) -> Given:
        """Tell the keys that a file or an override has set from the defaults."""
        nested: Any = OmegaConf.to_container(config)
        origins = {key: Origin(number) for key, number in nested.pop(ORIGINS, {}).items()}
        classes = nested.pop(CLASSES, {})
        values = flatten(nested)
        for key, value in values.items():  # a file from another source has no notes
            if not key.startswith("hydra.") and value != self._defaults.get(key):
                origins.setdefault(key, Origin.FILE)
        for override in overrides:
            if not override.is_delete():
                for key in flatten({override.key_or_group: override.value()}):
                    is_item = key not in values and key.rpartition(".")[2].isdecimal()
                    origins[key.rpartition(".")[0] if is_item else key] = Origin.TYPED
        for group in ("launcher", "sweeper"):
            if config.hydra.runtime.choices[f"hydra/{group}"] != "basic":
                origins[f"hydra.{group}._target_"] = Origin.TYPED
        origins = {key: origin for key, origin in origins.items() if key in values}
        given = Given({key: values[key] for key in origins}, origins)
        typed = given.at_least(Origin.TYPED).values
        from_files = given.without(typed.__contains__).overlaid(classes, Origin.FILE)
        on_top = {key: values.get(key) for key in classes if key in values} | dict(typed)
        return from_files.amended(on_top, Origin.TYPED, self.settings)

    def _explain(self, error: Exception) -> str:
        text = str(error) or str(error.__cause__)
        if isinstance(error, MissingConfigException):
            group, _, choice = (error.missing_cfg_file or "").rpartition("/")
            if group == "hydra/launcher":
                unknown = self._source(()).unknown_choice(group, choice, ["basic", "joblib"])
                return f"{unknown} Launchers come with the sweep extra."
            if self.choices(group):
                return self._source(()).unknown_choice(group, choice)
        if isinstance(error, OverrideParseException):
            return f"cannot read the override {clip(error.override)}. Write it as key=value."
        match = re.match(r"Could not override '([^']*)'", text)
        if match and "use +" in text and "default list" not in text:
            key = re.sub(r"^learner_arguments\.", "learner.", match[1])
            if key.partition(".")[0] in (*PARTS, "learner"):
                plus = " An argument for your own class starts with a +."
                return self.settings.unknown_key(key) + plus
            return self.settings.unknown_key(key)
        return clip(" ".join(text.split("full_key")[0].split("Config search path")[0].split()), 300)


@contextlib.contextmanager
def _own_hydra(name: str) -> Iterator[None]:
    """Start Hydra for one composition. The user's program may have its own, which then waits."""
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module(__package__, name, _HYDRA_VERSION):
            yield
    finally:
        GlobalHydra.instance().hydra = outer


def _plain(config: DictConfig, key: str) -> Any:
    value = OmegaConf.select(config, key, throw_on_missing=True)
    if OmegaConf.is_config(value):
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    return value
