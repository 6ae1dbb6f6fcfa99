"""What all commands share: Hydra composes the overrides, and the settings check them."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from azero.base.errors import InputError, clip, suggest
from azero.base.files import user_path
from azero.base.settings import Settings, flatten
from azero.cli.overrides import key_of, protect
from azero.cli.user_configs import SCHEME, UserConfigSource
from azero.training.choices import CONF

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Command(Generic[S]):
    """A subcommand. Its Hydra config is `conf/<name>.yaml`, laid over its settings' defaults."""

    name: str
    usage: str
    settings: type[S]
    action: Callable[[S], object]
    groups: tuple[str, ...] = ()
    """The Hydra groups that it offers."""
    folder_key: str | None = None
    """The key of its output folder. A command that has one can be swept with `-m`."""
    refine: Callable[[dict[str, Any], list[str]], dict[str, Any]] | None = None
    """Adjusts the composed values, knowing the overrides."""

    def main(self, arguments: list[str]) -> None:
        """Run the command once, or as a sweep."""
        if "-h" in arguments or "--help" in arguments:
            from azero.cli.help import help_text

            print(help_text(self, flatten(self.compose([]))))
            return
        flags, overrides = self._read(arguments)
        if "--cfg" in flags:
            shown = self.check(self.compose(overrides), overrides).model_dump()
            print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), end="")
        elif "--multirun" in flags:
            from azero.cli.sweep import run_sweep

            run_sweep(self, overrides)
        else:
            self.action(self.check(self.compose(overrides), overrides))

    def compose(self, overrides: list[str]) -> dict[str, Any]:
        """Return the values that Hydra makes of the config files and the overrides."""
        Plugins.instance().register(UserConfigSource)
        ConfigStore.instance().store(f"{self.name}_defaults", self.settings().model_dump())
        with self.explained(), hydra.initialize_config_module(CONF, version_base="1.3"):
            return self.values(hydra.compose(self.name, overrides))

    def values(self, composed: DictConfig) -> Any:
        """Return a composed config as plain dicts."""
        return OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)

    def check(self, values: dict[str, Any], overrides: list[str]) -> S:
        """Return composed values as checked settings."""
        whole = self.settings.parse(values)  # this names any bad key or value first
        return self.settings.parse(self.refine(values, overrides)) if self.refine else whole

    def _read(self, arguments: list[str]) -> tuple[set[str], list[str]]:
        """Return the flags, and the overrides as Hydra should see them."""
        flags, overrides, rest = set(), [], iter(arguments)
        folders = [Path.cwd() / "conf", Path.cwd()]
        for argument in rest:
            flag, _, value = argument.partition("=")
            if flag in ("-m", "--multirun") and self.folder_key:
                flags.add("--multirun")
            elif flag in ("-c", "--cfg"):
                flags.add("--cfg")
            elif argument == "job" and "--cfg" in flags:
                continue
            elif flag in ("-cd", "--config-dir"):
                folders.insert(0, user_path(value or next(rest, "")).absolute())
                if not folders[0].is_dir():
                    raise InputError(f"--config-dir: {folders[0]} is not a folder.")
            elif flag.startswith("-"):
                raise InputError(
                    f"{self.name} has no flag {clip(flag)}. Settings are written as key=value, "
                    "and --help lists them."
                )
            else:
                overrides.append(argument)
        kinds = {key: kind for key, kind, _ in self.settings.described() if key not in self.groups}
        overrides = [self._expand(override, kinds) for override in overrides]
        overrides = [protect(o, kinds.get(key_of(o)), "--multirun" in flags) for o in overrides]
        places = [
            protect(f"_={SCHEME}://{path}", str, False)[2:] for path in folders if path.is_dir()
        ]
        return flags, [*overrides, f"hydra.searchpath=[{','.join(places)}]"]

    def _expand(self, override: str, kinds: dict[str, Any]) -> str:
        """Read `game=my.Game` as `game._target_=my.Game`, and `gate=false` as `gate=off`."""
        key, _, value = override.partition("=")
        if f"{key}._target_" in kinds and re.fullmatch(r"[\w.]+[.:]\w+", value):
            return f"{key}._target_={value}"
        if key == "gate" and value.lower() in _GATE_WORDS:
            return f"gate={_GATE_WORDS[value.lower()]}"
        return override

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Reword Hydra's errors as short messages."""
        try:
            yield
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        text = str(error)
        if isinstance(error, MissingConfigException) and error.options:
            group, _, choice = (error.missing_cfg_file or "").rpartition("/")
            hint = suggest(choice, error.options)
            hint += " Launchers come with the sweep extra." * (group == "hydra/launcher")
            return f"unknown {group} {clip(choice)}.{hint} Choose from {', '.join(error.options)}."
        if isinstance(error, OverrideParseException):
            return f"cannot read the override {clip(error.override)}. Write it as key=value."
        if found := re.match(r"Could not override '([^']*)'", text):
            group = found[1].split(".")[0]
            own = f"{group}._target_" in {key for key, _, _ in self.settings.described()}
            plus = " An argument for your own class starts with a +." * own
            return self.settings.unknown_key(found[1]) + plus
        if found := re.match(r"Ambiguous value for argument '(.*)'", text):
            return f"{clip(found[1])} lists several values. Give one, or add -m for a sweep."
        return clip(" ".join(text.split("full_key")[0].split("Config search path")[0].split()), 300)


_GATE_WORDS = {"true": "sequential", "on": "sequential", "false": "off", "none": "off"}
