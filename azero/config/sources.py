"""Hydra's source of configs: the user's folders, azero's own, and the catalogue.

It spells each file as Hydra needs it, and notes beside each key where that came from. Hydra merges
those notes as it merges the values.
"""

from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, urlencode

import yaml
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import MISSING, DictConfig, OmegaConf

from azero.base.catalog import GAMES, GYMNASIUM, LEARNERS, LIBRARIES, OPENSPIEL, RULES
from azero.base.errors import InputError, clip, suggest
from azero.base.settings import flatten
from azero.base.text import decode
from azero.config.given import PARTS, Origin, full_key, names_class

Defaults = list[Any]

MAX_BYTES = 100_000
CHOICES = ("learner", "recipe", "game", "search", "gate")
"""The groups from which a file may choose, as in `search: puct`. Later ones win."""
ORIGINS = "_origins_"
"""In a composed config: the origin of each key that a file or a choice has set."""
REQUIRED = "_required_"
"""In place of a file's `???`, over which Hydra would keep the default."""
CLASSES = "_classes_"
"""In a composed config: the keys for which some file has named a class."""

_EXPERIMENTS = ("experiment", "experiment_learner")
_GLOBAL = (*_EXPERIMENTS, "recipe", "learner")
"""Files in these groups may set any key."""
_CATALOG = {"game": GAMES, "search": RULES, "learner": LEARNERS}
_GATE_WORDS = {"true": "sequential", "on": "sequential", "false": "off", "none": "off"}
_RECORDS = ("config.yaml", "multirun.yaml")
"""What runs and sweeps leave behind."""


class Source(ConfigSource):
    """Hydra builds it from its path, also in a sweep's jobs. So that holds all that it knows."""

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        query = parse_qs(self.path, errors="surrogateescape")
        self._shipped = Path(str(resources.files("azero._conf")))
        self._folders = [*map(Path, query.get("folder", [])), self._shipped]
        self._plain_keys = query.get("plain", [])
        self._typed = query.get("typed", [])
        self._recipe: str | None = None
        """The first that a file chose. Hydra reads a file before those that it builds on."""

    @classmethod
    def of(cls, folders: Iterable[Path], plain_keys: Iterable[str], typed: Iterable[str]) -> Self:
        """None of `plain_keys` is taken for a group. `typed` are the groups that the user chose."""
        query = {"folder": list(folders), "plain": list(plain_keys), "typed": list(typed)}
        return cls("azero", "azero://" + urlencode(query, doseq=True, errors="surrogateescape"))

    @staticmethod
    def scheme() -> str:
        return "azero"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        """Only a folder of configs is a group. Else `./net` would capture the key `net`."""
        return config_path not in self._plain_keys and bool(self.choices(config_path))

    def is_config(self, config_path: str) -> bool:
        name = config_path.removesuffix(".yaml")
        return bool(self._file(name) or _from_catalog(name))

    def load_config(self, config_path: str) -> ConfigResult:
        name = config_path.removesuffix(".yaml")
        group = name.partition("/")[0]
        path = self._file(name)
        if path and group not in (*_GLOBAL, *CHOICES):
            text, config = read_config(path)
            header = self._get_header_dict(text)
            return ConfigResult(self.provider, self.full_path(), config, header)
        defaults, values = self._spelled(name)
        config = OmegaConf.create({"defaults": defaults})
        for key, value in values.items():
            OmegaConf.update(config, key, REQUIRED if value == MISSING else value)
        if path or group in self._typed:  # a choice from a file is noted with that file
            config[ORIGINS] = dict.fromkeys(flatten(values), self._origin(group, path).value)
            config[CLASSES] = {key: values[key] for key in values if _is_class(key, values[key])}
        return ConfigResult(self.provider, self.full_path(), config, {"package": "_global_"})

    def choices(self, group: str) -> list[str]:
        files = [file for folder in self._folders for file in (folder / group).glob("*.yaml")]
        names = {file.stem for file in files if file.name not in _RECORDS}
        return sorted(names.union(_CATALOG.get(group, ())))

    def unknown_choice(self, group: str, choice: str, more: Iterable[str] = ()) -> str:
        """Word the complaint about a choice that a group lacks. It also has `more`."""
        options = [*self.choices(group), *more]
        hint = suggest(choice, options)
        options += [f"{OPENSPIEL}NAME", f"{GYMNASIUM}ID"] * (group == "game")
        options += ["or your own module.Class"] * (group in _CATALOG)
        return f"unknown {group} {clip(choice)}.{hint} Choose from {', '.join(options)}."

    def _file(self, name: str) -> Path | None:
        """What azero has fitted to its own experiment does not go with the user's of that name."""
        paths = (folder / f"{name}.yaml" for folder in self._folders)
        path = next(filter(Path.is_file, paths), None)
        group, _, choice = name.partition("/")
        if path and group == "experiment_learner" and path.is_relative_to(self._shipped):
            experiments = [choice.removesuffix(f"_{learner}") for learner in LEARNERS]
            files = [self._file(f"experiment/{experiment}") for experiment in experiments]
            if any(file and not file.is_relative_to(self._shipped) for file in files):
                return None
        return path

    def _origin(self, group: str, path: Path | None) -> Origin:
        if group in _EXPERIMENTS and "experiment" not in self._typed:
            return Origin.DEFAULT
        if path and not path.is_relative_to(self._shipped):
            return Origin.FILE
        return Origin.PRESET if group in (*_EXPERIMENTS, "recipe") else Origin.TYPED

    def _spelled(self, name: str) -> tuple[Defaults, dict[str, Any]]:
        """Return a config's defaults list, and its values by dotted key, its choices' included."""
        group, _, choice = name.partition("/")
        path = self._file(name)
        if path is None:
            values = _from_catalog(name)
            if values is None:
                raise InputError(self.unknown_choice(group, choice))
            return [], values
        text, config = read_config(path)
        package = self._get_header_dict(text)["package"]
        is_global = package == "_global_" or (group in _GLOBAL and not package)
        prefix = "" if is_global else f"{group}."
        defaults, choices, values = _read_file(config, path, group, prefix)
        if group in ("experiment", "recipe"):
            values.setdefault(group, path.stem)
        chosen: dict[str, Any] = {}
        overrides = []
        for key, value in choices.items():
            option = None if value is None else choice_name(key, value)
            if key == "recipe" and option and key not in self._typed:
                self._recipe = self._recipe or option
                defaults.append(f"/recipe/{self._recipe}")  # above its parents, below its own keys
            elif key != "recipe" and key in CHOICES and option:
                chosen |= self._spelled(f"{key}/{option}")[1]
            if key not in CHOICES or (key in _GLOBAL and group == "experiment"):
                overrides.append({f"override /{key}": option})
        return [*defaults, "_self_", *overrides], chosen | values

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return [] if results_filter is ObjectType.GROUP else self.choices(config_path)


def _from_catalog(name: str) -> dict[str, Any] | None:
    """Return what a choice of a game, a rule or a learner sets. It may be a `module.Class`."""
    group, _, choice = name.partition("/")
    from_library = group == "game" and choice.startswith(LIBRARIES)
    built_in = from_library or choice in _CATALOG.get(group, ())
    if not (built_in or (group in _CATALOG and names_class(choice))):
        return None
    if group == "learner":
        return {"learner": choice}
    if built_in:
        return {f"{group}.name": choice, f"{group}._target_": None}
    return {f"{group}._target_": choice}


def _is_class(key: str, value: object) -> bool:
    named = key == "learner" or key.removesuffix("._target_") in PARTS
    return named and isinstance(value, str) and names_class(value)


def choice_name(group: str, value: object) -> str:
    """Name a choice as its group does. YAML reads `off` as false, so the gate takes such words."""
    return _GATE_WORDS.get(str(value).lower(), str(value)) if group == "gate" else str(value)


def read_config(path: Path) -> tuple[str, DictConfig]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 1000} kB, too large for a config.")
        text = decode(path.read_bytes()).replace("\xa0", " ")
        config = OmegaConf.create(text)
    except (OSError, yaml.YAMLError, AssertionError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {_problem(error)}.") from None
    if not isinstance(config, DictConfig):
        raise InputError(f"{path} must hold settings, as in `boards: [3x3]`.")
    return text, config


def _problem(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return getattr(error, "strerror", None) or "it is not YAML"


def _read_file(
    config: DictConfig, path: Path, group: str, prefix: str
) -> tuple[Defaults, dict[str, Any], dict[str, Any]]:
    """Split a file in `group` into what it inherits, what it chooses, and its other keys."""
    written: Any = OmegaConf.to_container(config)
    parents, choices = _read_defaults(written.pop("defaults", None))
    values: dict[str, Any] = {}
    for short, value in _leaves(written, prefix):
        key = full_key(short, value)
        earlier = [other for other in values if not other.startswith("hydra")]
        if key in CHOICES and key != group and isinstance(value, str | bool):
            choices[key] = value
        elif any(f"{key}.".startswith(f"{k}.") or k.startswith(f"{key}.") for k in earlier):
            raise InputError(f"{path} sets {clip(short)} twice. Keep one.")
        else:
            values[key] = value
    return [parent for parent in parents if parent != "_self_"], choices, values


def _leaves(nested: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted keys and values. Hydra's own stay whole, as the keys in them may hold dots."""
    for name, value in nested.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key.partition(".")[0] != "hydra":
            yield from _leaves(value, f"{key}.")
        else:
            yield key, value


def _read_defaults(defaults: Any) -> tuple[list[Any], dict[str, Any]]:
    """Split a defaults list into what the file inherits and what it chooses."""
    parents = list[Any]()
    choices = dict[str, Any]()
    for entry in defaults if isinstance(defaults, list) else filter(None, [defaults]):
        if not (isinstance(entry, dict) and len(entry) == 1):
            parents.append(entry)
            continue
        ((written, value),) = entry.items()
        group = str(written).removeprefix("override ").lstrip("/")
        if group == "experiment":
            parents.append(f"/experiment/{value}")
        elif group in CHOICES or group.startswith("hydra/"):
            choices[group] = value
        else:
            parents.append(entry)
    return parents, choices
