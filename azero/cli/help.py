"""A command's flags, and its `--help`."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.plugins import load_target
from azero.base.settings import Settings, flatten
from azero.config.composer import Composer
from azero.config.idle import unread_keys
from azero.learners.kind import learner_kinds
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
    """Sort a command's arguments."""
    flags, rest = Flags(), list(arguments)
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
                flags.search_path = [own.strip(" '\"") for own in value.strip("[]").split(",")]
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
Where a key's help offers auto, null means the same.

--cfg job         print the settings and stop
--config-dir DIR  look for config groups there too, beside . and ./conf"""


def help_text(usage: str, composer: Composer, settings: Settings, sweeps: bool) -> str:
    """List the groups, and the keys with the values that they have in `settings`."""
    width, indent = min(100, shutil.get_terminal_size().columns), " " * 6
    lines = [textwrap.dedent(usage).strip(), ""]
    if composer.groups:
        lines += [*(f"{own}={'|'.join(composer.choices(own))}" for own in composer.groups), ""]
    values = flatten(settings.model_dump())
    rows = [(key, values.get(key, {}), purpose) for key, _, purpose in settings.described()]
    if "learner" in composer.groups:
        lines += [f"The keys for learner={values['learner']}. Choose another to see its keys.", ""]
        rows = list(_for_learner(rows, values))
    for key, value, purpose in sorted(rows, key=lambda row: _rank(row[0])):
        lines.append(f"{key}={_as_typed(value)}")
        lines += textwrap.wrap(purpose, width, initial_indent=indent, subsequent_indent=indent)
    lines.append(_FLAGS)
    if sweeps:
        lines.append("-m                sweep over values, as in seed=0,1,2")
    return "\n".join(lines)


def _for_learner(
    rows: list[tuple[str, Any, str]], values: Mapping[str, Any]
) -> Iterator[tuple[str, Any, str]]:
    """Leave out other learners' keys, and add the arguments of the user's own."""
    name = values["learner"]
    hidden = {"learner_arguments", *unread_keys(name, [key for key, _, _ in rows])}
    yield from (row for row in rows if row[0] not in hidden)
    if name in learner_kinds():
        return
    for own in list(inspect.signature(load_target(name)).parameters.values())[1:]:
        if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD):
            default = "???" if own.default is own.empty else own.default
            value = values.get(f"learner_arguments.{own.name}", default)
            yield f"+learner.{own.name}", value, f"An argument of {name}."


def _as_typed(value: Any) -> str:
    try:
        text = yaml.safe_dump(value, default_flow_style=True, width=1000).splitlines()[0]
    except yaml.YAMLError:
        text = repr(value)
    return text.replace(", ", ",")


def _rank(key: str) -> int:
    """Order the keys: the command's own, then where it runs, then the groups."""
    if key in ClusterSettings.model_fields:
        return 1
    return 2 if "." in key and not key.startswith(("budget.", "+")) else 0
