"""Read a config file as people write it, and spell it as Hydra needs it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf

from azero.base.errors import InputError, clip
from azero.base.text import decode
from azero.run.given import full_key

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
