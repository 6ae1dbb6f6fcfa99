"""Typed, checked settings. Each is declared once, with its limits and its line of help."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from azero.base.errors import InputError, clip, suggest

T = TypeVar("T")

Auto = Annotated[T | None, BeforeValidator(lambda value: None if value == "auto" else value)]
"""A value, or None where azero chooses one. Users may write None as `auto`."""

Texts = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""A list of strings. One string stands for a list of one."""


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
    def parse(cls, data: Mapping[str, Any]) -> Self:
        """Build the settings from nested dicts, or raise an InputError that names the key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(cls._explain(error.errors()[0])) from None

    @classmethod
    def described(cls, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
        """Yield the dotted key, the type and the help of every setting, nested ones too."""
        for name, field in cls.model_fields.items():
            key, kind = prefix + (field.alias or name), field.annotation
            if isinstance(kind, type) and issubclass(kind, Settings):
                yield from kind.described(f"{key}.")
            else:
                yield key, kind, " ".join((field.description or "").split())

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
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, _StrayKeyError):
            return cls.unknown_key(f"{key}.{cause}".lstrip("."))
        if problem["type"] == "extra_forbidden":
            return cls.unknown_key(key)
        reason = str(cause or problem["msg"]).replace("Input should", "it should")
        if isinstance(problem["input"], str) and re.fullmatch(r"[\d.]+", problem["input"]):
            reason += ", written without quotes" * problem["type"].endswith("_type")
        if problem["type"] == "model_type":
            reason = f"it is a group of settings; set one of them, as in {key}.NAME=VALUE"
        return f"{key}={clip(str(problem['input']))}: {reason}." if key else f"{reason}."


class _StrayKeyError(ValueError):
    """A Pluggable without a `_target_` was given a key that only a user's class could take."""


_Target = Annotated[str, AfterValidator(lambda name: name.replace(":", "."))]


class Pluggable(Settings):
    """Settings of a part that users can replace. Extra keys go to their class as arguments."""

    model_config = ConfigDict(extra="allow")

    target: _Target | None = Field(default=None, alias="_target_")
    """Your own class, as `module.Class`, in place of the built-in one."""

    def model_post_init(self, context: Any, /) -> None:
        if self.model_extra and self.target is None:
            raise _StrayKeyError(next(iter(self.model_extra)))

    @property
    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for the `_target_` class."""
        return dict(self.model_extra or {})


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested dicts into one dict with dotted keys."""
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
        functools.reduce(lambda node, group: node.setdefault(group, {}), groups, nested)[name] = (
            value
        )
    return nested
