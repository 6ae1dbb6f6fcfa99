"""A command's flags, and its `--help`."""

import inspect
import pkgutil
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from azero.base.catalog import HEADS
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.plugins import load_target
from azero.base.settings import Settings, spelled
from azero.config.composer import Composer
from azero.config.settings import RunSettings
from azero.workers.cluster import ClusterSettings

_SHOWN = ("job", "hydra", "all")


@dataclass
class Flags:
    """Hydra's flags, as far as azero offers them."""

    overrides: list[str] = field(default_factory=list)
    help: bool = False
    multirun: bool = False
    show: str | None = None
    """What `--cfg` asks for: job, hydra or all."""
    package: str | None = None
    """The group of keys to show."""
    folders: list[Path] = field(default_factory=list)
    search_path: list[str] = field(default_factory=list)


def read_flags(command: str, arguments: list[str]) -> Flags:
    flags = Flags()
    rest = list(arguments)
    while rest:
        argument = rest.pop(0)
        flag, _, value = argument.partition("=")
        if flag in ("-cd", "--config-dir", "-p", "--package") and not value:
            if not rest:
                raise InputError(f"{flag} needs a value.")
            value = rest.pop(0)
        match flag:
            case "-h" | "--help":
                flags.help = True
            case "-m" | "--multirun":
                flags.multirun = True
            case "-c" | "--cfg":
                if not value and rest and rest[0] in _SHOWN:
                    value = rest.pop(0)
                flags.show = value or "job"
            case "-p" | "--package":
                flags.package = value
            case "-cd" | "--config-dir":
                flags.folders.insert(0, _folder(value))
            case "hydra.searchpath":
                flags.search_path = [place.strip(" '\"") for place in value.strip("[]").split(",")]
            case "-r" | "--run" | "--resolve":  # azero does both unasked
                pass
            case _ if flag.startswith("-"):
                raise InputError(
                    f"{command} has no flag {clip(flag)}. Settings are written as key=value, "
                    "and --help lists them."
                )
            case _:
                flags.overrides.append(argument)
    if flags.show not in (None, *_SHOWN) or (flags.package and not flags.show):
        raise InputError("write --cfg job, --cfg hydra or --cfg all. --package goes with those.")
    return flags


def _folder(text: str) -> Path:
    folder = user_path(text).absolute()
    if not folder.is_dir():
        raise InputError(f"--config-dir: {folder} is not a folder.")
    return folder


_FLAGS = """
A value of null means auto wherever a key's help offers that.

--cfg job         print the settings and stop
--config-dir DIR  look for config groups there too, beside . and ./conf"""


def help_text(
    usage: str, composer: Composer, settings: Settings, notes: Mapping[str, str], sweeps: bool
) -> str:
    """List the groups, and the keys with the values that they have in `settings`."""
    width = min(100, shutil.get_terminal_size().columns)
    indent = " " * 6
    lines = [textwrap.dedent(usage).strip(), ""]
    if composer.groups:
        lines += [f"{group}={'|'.join(composer.choices(group))}" for group in composer.groups]
        lines.append("")
    if isinstance(settings, RunSettings):
        lines += [f"The keys for learner={settings.learner}. Choose another to see its keys.", ""]
    for key, value, purpose in sorted(_rows(settings), key=lambda row: _rank(row[0])):
        lines.append(f"{key}={spelled(value)}" + (f"  ({notes[key]})" if key in notes else ""))
        lines += textwrap.wrap(purpose, width, initial_indent=indent, subsequent_indent=indent)
    lines.append(_FLAGS)
    if sweeps:
        lines.append("-m                sweep over values, as in seed=0,1,2")
    return "\n".join(lines)


def _rows(settings: Settings) -> Iterator[tuple[str, Any, str]]:
    """Yield each key with its value and its help, also for chosen heads and a user's learner."""
    values = settings.flat()
    for key, _, purpose in settings.described():
        if key != "learner_arguments":
            yield key, values.get(key), purpose
    for head in values.get("net.extra_heads", []):
        if (name := head["_target_"]) in HEADS:
            for key, about in pkgutil.resolve_name(HEADS[name]).settings_type.model_fields.items():
                yield (
                    f"+net.extra_heads.{name}.{key}",
                    head.get(key, about.default),
                    about.description,
                )
    if isinstance(settings, RunSettings) and not settings.kind:
        _, *arguments = inspect.signature(load_target(settings.learner)).parameters.values()
        for argument in arguments:
            if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                default = "???" if argument.default is argument.empty else argument.default
                value = settings.learner_arguments.get(argument.name, default)
                yield f"+learner.{argument.name}", value, f"An argument of {settings.learner}."


def _rank(key: str) -> int:
    """Order the keys: the command's own, then where it runs, then the groups."""
    if key in ClusterSettings.model_fields:
        return 1
    return 2 if "." in key and not key.startswith(("budget.", "+learner.")) else 0
