"""Typed, checked settings. Each is declared once, with its limits, its marks and its help.

A mark stands in a field's annotation, as in `Annotated[int, NoEffect(...), Trait.FREE]`.
"""

import json
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, Self, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from azero.base.errors import InputError, clip, suggest

T = TypeVar("T")

Auto = Annotated[T | None, BeforeValidator(lambda value: None if value == "auto" else value)]
"""A value, or None where azero chooses one. Users may write None as `auto`."""

Texts = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""A list of strings. One string stands for a list of one."""


@dataclass(frozen=True)
class NoEffect:
    """Marks a setting, or a group, that does nothing while a condition holds."""

    condition: str
    """As in "with the gate off". `{0}` in it stands for all of the command's settings."""
    holds: Callable[[Any], object]
    """It gets all of the command's settings."""
    only: tuple[str, ...] = ()
    """In a group: the keys that it concerns, if not all."""
    but: str = ""
    """In a group: the key that switches the others off."""

    def concerns(self, key: str) -> bool:
        """Tell whether it is about a key within its group."""
        return key in self.only if self.only else key != self.but


@dataclass(frozen=True)
class Follows:
    """Marks a setting whose default a new run works out, and then lists."""

    source: str
    """As in "the game"."""
    default: Callable[[Any, Any], Any] | None = None
    """From the run's settings and its games to the value."""
    late: bool = False
    """Whether it needs values that are declared further down, and so is worked out last."""
    unless: str = ""
    """Another key. If the user has set that, this one keeps its plain default."""


class Trait(Enum):
    """The other marks."""

    FREE = auto()
    """A resumed run may change it."""
    PLAYERS = auto()
    """It holds player specs."""
    OFFERED = auto()
    """It reaches a user's class only if that has an argument of its name."""


class Settings(BaseModel):
    """An immutable group of settings that refuses unknown keys and values out of range."""

    model_config = ConfigDict(
        frozen=True,
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, data: Mapping[str, Any], prefix: str = "") -> Self:
        """Build the settings from nested dicts, or name the bad key, with `prefix` before it."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(cls._explain(error.errors()[0], prefix)) from None

    @classmethod
    def described(cls) -> Iterator[tuple[str, Any, str]]:
        """Yield the dotted key, the type and the help of every setting, nested ones too."""
        for key, field in cls._fields():
            if not _is_group(field):
                yield key, field.annotation, " ".join((field.description or "").split())

    @classmethod
    def with_trait(cls, trait: Trait) -> list[str]:
        return [key for key, field in cls._fields() if trait in field.metadata]

    @classmethod
    def following(cls) -> dict[str, Follows]:
        """Return the settings whose defaults a new run works out."""
        marks = [(key, mark) for key, field in cls._fields() for mark in field.metadata]
        return {key: mark for key, mark in marks if isinstance(mark, Follows)}

    def without_effect(self, command: Any) -> dict[str, str]:
        """Return each key that does nothing, and why. `command` has all of a command's settings."""
        conditions: dict[str, str] = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            inner = value.without_effect(command) if _is_group(field) else {}
            conditions |= {f"{name}.{key}": condition for key, condition in inner.items()}
            for mark in reversed(field.metadata):  # the first that holds gives the reason
                if isinstance(mark, NoEffect) and mark.holds(command):
                    keys = [name]
                    if _is_group(field):
                        keys = [f"{name}.{key}" for key in value.flat() if mark.concerns(key)]
                    conditions |= dict.fromkeys(keys, mark.condition.format(command))
        return conditions

    def flat(self, set_only: bool = False) -> dict[str, Any]:
        """Return the values by dotted key: all, or only those that were given."""
        return flatten(self.model_dump(exclude_unset=set_only))

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """Return a copy in which some dotted keys have other values."""
        return self.parse(unflatten(self.flat() | dict(values)))

    @classmethod
    def _fields(cls, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
        for name, field in cls.model_fields.items():
            key = prefix + (field.alias or name)
            yield key, field
            if _is_group(field):
                yield from field.annotation._fields(f"{key}.")  # type: ignore[union-attr]

    @classmethod
    def unknown_key(cls, key: str) -> str:
        """Word the complaint about a key that these settings lack."""
        keys = [known for known, _, _ in cls.described()]
        keys += {known.split(".")[0] for known in keys}
        nested = [known for known in keys if known.endswith(f".{key}")]
        nested.sort(key=lambda known: f"{known.split('.')[0]}._target_" not in keys)  # parts first
        hint = f" Did you mean {nested[0]}?" if nested else suggest(key, keys)
        return f"unknown key {clip(key)}.{hint} --help lists the keys."

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some settings replaced, checked like the original."""
        return self.parse({**self.model_dump(), **changes})

    @classmethod
    def _explain(cls, problem: Mapping[str, Any], prefix: str) -> str:
        key = prefix + ".".join(part for part in problem["loc"] if isinstance(part, str))
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, StrayKeyError):
            return cls.unknown_key(f"{key}.{cause}".lstrip("."))
        if problem["type"] == "extra_forbidden":
            return cls.unknown_key(key)
        reason = str(cause or problem["msg"]).replace("Input should", "it should")
        if isinstance(problem["input"], str) and re.fullmatch(r"[\d.]+", problem["input"]):
            reason += ", written without quotes" * problem["type"].endswith("_type")
        if problem["type"] == "model_type":
            reason = f"it is a group of settings; set one of them, as in {key}.NAME=VALUE"
        return f"{key}={clip(str(problem['input']))}: {reason}." if key else f"{reason}."


def _is_group(field: FieldInfo) -> bool:
    return isinstance(field.annotation, type) and issubclass(field.annotation, Settings)


class StrayKeyError(ValueError):
    """A Pluggable without a `_target_` was given a key that only a user's class could take."""


_Target = Annotated[str, AfterValidator(lambda name: name.replace(":", "."))]


class Pluggable(Settings):
    """Settings of a part that users can replace. Extra keys go to their class as arguments."""

    model_config = ConfigDict(extra="allow")

    target: _Target | None = Field(default=None, alias="_target_")
    """Your own class, as `module.Class`, in place of the built-in one."""

    def model_post_init(self, context: Any, /) -> None:
        if self.model_extra and self.target is None:
            raise StrayKeyError(next(iter(self.model_extra)))

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _read_parts(listed: Any) -> list[Any]:
    """Take one part for a list of one, and a name for a dict with that `_target_`."""
    parts = listed if isinstance(listed, list) else [listed]
    parts = [{"_target_": part} if isinstance(part, str) else part for part in parts]
    if not all(isinstance(part, dict) and part.get("_target_") for part in parts):
        raise ValueError("each should be a class, as module.Class, or a dict with its _target_")
    return parts


Parts = Annotated[list[Pluggable], BeforeValidator(_read_parts)]
"""Several classes, each with its arguments."""


def spelled(value: Any) -> str:
    """Write a setting's value as a user would type it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str):
        return value
    text = json.dumps(value, default=str, separators=(",", ":"), ensure_ascii=False)
    return text.replace('"', "")


def as_yaml(nested: Any, notes: Mapping[str, str], group: str = "") -> str:
    """Write settings as YAML, with a comment beside each dotted key that has a note."""
    if not (isinstance(nested, Mapping) and nested):
        return yaml.safe_dump(nested, sort_keys=False, allow_unicode=True)
    text = ""
    for name, value in nested.items():
        key = f"{group}{name}"
        if isinstance(value, Mapping) and any(noted.startswith(f"{key}.") for noted in notes):
            text += f"{name}:\n" + textwrap.indent(as_yaml(value, notes, f"{key}."), "  ")
            continue
        entry = yaml.safe_dump({name: value}, sort_keys=False, allow_unicode=True)
        is_plain = entry.count("\n") == 1 or entry.startswith(f"{name}:\n")
        comment = f"  # {notes[key]}" if key in notes and is_plain else ""
        text += entry.replace("\n", f"{comment}\n", 1)
    return text


def noted_keys(text: str) -> set[str]:
    """Return the dotted keys that have a comment beside them in what `as_yaml` wrote."""
    noted = set()
    path: list[str] = []
    for indent, name, rest in re.findall(r"^( *)(\w+):(.*)", text, re.MULTILINE):
        path[len(indent) // 2 :] = [name]
        if "  # " in rest:
            noted.add(".".join(path))
    return noted


def listed(value: str | list[str] | None) -> list[str]:
    """Return a setting that holds one text, several or none, as a list."""
    return [value] if isinstance(value, str) else value or []


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def unflatten(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `flatten`."""
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        *groups, name = key.split(".")
        node = nested
        for group in groups:
            node = node.setdefault(group, {})
        node[name] = value
    return nested
