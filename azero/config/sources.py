"""Where Hydra finds configs: in the user's folders, in azero's own, and in the catalogue."""

from collections.abc import Collection, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf

from azero.base.catalog import GAMES, LEARNERS, OPENSPIEL, RULES
from azero.base.errors import InputError, clip
from azero.base.text import decode
from azero.config.given import full_key, names_class

MAX_BYTES = 100_000
CHOICES = ("game", "search", "gate", "learner", "recipe")
"""The groups from which a file may choose, as in `search: puct`."""
_GATE_WORDS = {"true": "sequential", "on": "sequential", "false": "off", "none": "off"}


def choice_name(group: str, value: object) -> str:
    """Name a choice as its group does. YAML reads `off` as false, so the gate takes such words."""
    return _GATE_WORDS.get(str(value).lower(), str(value)) if group == "gate" else str(value)


def read_config(path: Path) -> tuple[str, DictConfig]:
    """Return a file's text and its settings."""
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


def for_hydra(config: DictConfig, path: Path, group: str) -> DictConfig:
    """Nest the dotted keys of a file in `group`, and move its choices to its defaults list."""
    written: Any = OmegaConf.to_container(config)
    parents, choices = _read_defaults(written.pop("defaults", None))
    values: dict[str, Any] = {}
    for short, value in _leaves(written):
        key = full_key(short, value)
        if key in CHOICES and key != group and isinstance(value, str | bool):
            choices[key] = value
        elif any(
            f"{key}.".startswith(f"{own}.") or own.startswith(f"{key}.")
            for own in values
            if not own.startswith("hydra")
        ):
            raise InputError(f"{path} sets {clip(short)} twice. Keep one.")
        else:
            values[key] = value
    overrides = [{f"override /{key}": _chosen(key, own)} for key, own in choices.items()]
    spelled = OmegaConf.create({"defaults": parents + overrides})
    for key, value in values.items():
        OmegaConf.update(spelled, key, value)
    return spelled


def _chosen(group: str, value: object) -> str | None:
    return None if value is None else choice_name(group, value)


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
    parents, choices = list[Any](), dict[str, Any]()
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


USER, SHIPPED = "user", "azero"
PRIMARY = "_command_"
"""The name of the config that every composition starts from."""
_CATALOG = {"game": GAMES, "search": RULES, "learner": LEARNERS}
_GLOBAL = ("experiment", "experiment_learner", "recipe", "learner")
"""Files in these groups may set any key."""
_RECORDS = ("config.yaml", "multirun.yaml")
"""What runs and sweeps leave behind."""


def sources(
    primary: Mapping[str, Any], folders: Collection[Path], plain_keys: Collection[str]
) -> list[ConfigSource]:
    """Return the places to look, the user's first. None takes one of `plain_keys` for a group."""
    folders = [*folders, Path.cwd() / "conf", Path.cwd()]
    return [
        *(FolderSource(USER, folder, plain_keys) for folder in folders if folder.is_dir()),
        FolderSource(SHIPPED, Path(str(resources.files("azero._conf"))), plain_keys),
        CatalogSource(primary, plain_keys),
    ]


class FolderSource(FileConfigSource):
    """YAML files. Experiments and recipes need no header and no name."""

    def __init__(self, provider: str, folder: Path, plain_keys: Collection[str]) -> None:
        super().__init__(provider, f"file://{folder}")
        self._plain_keys = plain_keys

    def is_group(self, config_path: str) -> bool:
        """Only a folder of configs is a group. Else `./net` would capture the key `net`."""
        if config_path in self._plain_keys or not super().is_group(config_path):
            return False
        files = Path(self.path, config_path).glob("*.yaml")
        return any(file.name not in _RECORDS for file in files)

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        text, config = read_config(path)
        header, group = self._get_header_dict(text), config_path.partition("/")[0]
        if group in _GLOBAL:
            header["package"] = header["package"] or "_global_"
        if header["package"] == "_global_":
            config = for_hydra(config, path, group)
        if group in ("experiment", "recipe"):
            config.setdefault(group, path.stem)
        return ConfigResult(self.provider, f"file://{self.path}", config, header)


class CatalogSource(ConfigSource):
    """The primary config, and a choice for each game, rule and learner, or `module.Class`."""

    def __init__(self, primary: Mapping[str, Any], plain_keys: Collection[str]) -> None:
        super().__init__(SHIPPED, "catalog://")
        self._primary, self._plain_keys = dict(primary), plain_keys

    @staticmethod
    def scheme() -> str:
        return "catalog"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in _CATALOG and config_path not in self._plain_keys

    def is_config(self, config_path: str) -> bool:
        return self._values(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        config = OmegaConf.create(self._values(config_path) or {})
        return ConfigResult(self.provider, "catalog://", config, {"package": "_global_"})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return [] if results_filter is ObjectType.GROUP else sorted(_CATALOG[config_path])

    def _values(self, config_path: str) -> dict[str, Any] | None:
        group, _, choice = config_path.removesuffix(".yaml").partition("/")
        if group == PRIMARY:
            return self._primary
        if group == "game" and choice.startswith(OPENSPIEL):
            return {"game": {"name": choice}}
        if group not in _CATALOG or not (choice in _CATALOG[group] or names_class(choice)):
            return None
        if group == "learner":
            return {"learner": choice}
        return {group: {"name" if choice in _CATALOG[group] else "_target_": choice}}
