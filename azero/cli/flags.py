"""Tell a command's flags from its overrides."""

from dataclasses import dataclass, field
from pathlib import Path

from azero.base.errors import InputError, clip
from azero.base.files import user_path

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
