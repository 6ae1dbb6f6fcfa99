"""The settings that a user gave, each with the place that it came from."""

import contextlib
import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from azero.base.catalog import LIBRARIES
from azero.base.errors import InputError, clip
from azero.base.plugins import load_target
from azero.base.settings import Settings, Trait, flatten, unflatten

S = TypeVar("S", bound=Settings)

PARTS = ("game", "net", "search", "selfplay", "targets", "replay", "optimizer", "loss")
"""The groups of keys in which `_target_` names a class."""
LIMITS = ("budget.minutes", "budget.iterations", "budget.evaluations")
LISTS = {"callbacks": "callback_arguments.", "net.extra_heads": "head_arguments."}
"""The keys that list classes. Hydra keeps their arguments apart, under these starts."""


class Origin(IntEnum):
    """Where a value came from. A user's files and typed keys are both *given*."""

    DEFAULT = 0
    """The default experiment, which nobody chose. A stored run overrules it."""
    PRESET = 1
    """A built-in experiment or recipe that the user chose."""
    FILE = 2
    """One of the user's own files."""
    TYPED = 3
    """The command line, or a keyword argument."""


@dataclass(frozen=True)
class Given:
    """Values by dotted key. A key that nobody gave is absent, whatever its default is."""

    values: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Mapping[str, Any], origin: Origin = Origin.TYPED) -> "Given":
        return cls(dict(values), dict.fromkeys(values, origin))

    def overlaid(self, values: Mapping[str, Any], origin: Origin) -> "Given":
        """Return these settings with `values` on top."""
        replaced = tuple(f"{key}." for key in values)
        groups = {key[:at] for key in values for at, char in enumerate(key) if char == "."}
        kept = self.without(lambda key: key.startswith(replaced) or key in groups)
        return Given({**kept.values, **values}, {**kept.origins, **dict.fromkeys(values, origin)})

    def amended(self, values: Mapping[str, Any], origin: Origin, known: type[Settings]) -> "Given":
        """Like `overlaid`, but also drop what `values` make obsolete.

        A class goes, with its arguments, when a built-in part is chosen in its place. A typed
        limit replaces a file's whole budget.
        """
        obsolete = set[str]()
        fields = {key for key, _, _ in known.described()}
        for part in PARTS:
            target, name = f"{part}._target_", f"{part}.name"
            if values.get(target):
                obsolete |= {name} & fields
            elif target in values or (name in fields and values.get(name)):
                arguments = {key for key in self.values if key.startswith(f"{part}.")} - fields
                obsolete |= {target, *arguments} if self.values.get(target) else set()
        if "." not in str(values.get("learner", ".")):
            obsolete |= {key for key in self.values if key.startswith("learner_arguments.")}
        if origin is Origin.TYPED and values.keys() & LIMITS:
            obsolete |= {*LIMITS, "budget.until_perfect"}
        return self.without(obsolete.__contains__).overlaid(values, origin)

    def without(self, unwanted: Callable[[str], bool]) -> "Given":
        """Return these settings less some keys."""
        keys = [key for key in self.values if not unwanted(key)]
        return Given({k: self.values[k] for k in keys}, {k: self.origins[k] for k in keys})

    def at_least(self, origin: Origin) -> "Given":
        """Return the settings from `origin`, and from the places that beat it."""
        return self.without(lambda key: self.origins[key] < origin)

    def parse(self, settings: type[S]) -> S:
        """Return checked settings, in which only the given keys count as set."""
        defaults = {name: declared.default for name, declared in settings.model_fields.items()}
        groups = {name: value for name, value in defaults.items() if isinstance(value, Settings)}
        presets = {name: group.model_dump(exclude_unset=True) for name, group in groups.items()}
        values = Given.of(flatten(presets)).overlaid(self.values, Origin.DEFAULT).values
        for key, start in LISTS.items():
            values = _with_arguments(values, key, start)
        return settings.parse(unflatten(values))

    def warnings(self, settings: Settings, more: Mapping[str, str] = {}) -> list[str]:
        """Name the keys that the user wrote and that do nothing. `more` adds keys and reasons."""
        written = self.at_least(Origin.FILE).values
        conditions = _not_taken(settings, written) | settings.without_effect(settings) | dict(more)
        by_condition = defaultdict(list)
        for key, value in written.items():
            if key in conditions and value is not None:
                by_condition[conditions[key]].append(f"{key}={clip(str(value))}")
        return [no_effect(keys, condition) for condition, keys in by_condition.items()]


def no_effect(keys: list[str], condition: str) -> str:
    """Word the warning about keys that do nothing."""
    if len(keys) == 1:
        return f"{keys[0]} has no effect {condition}."
    return f"each of {', '.join(keys)} has no effect {condition}."


def _not_taken(settings: Settings, written: Mapping[str, Any]) -> dict[str, str]:
    """Find the written keys for which the user's class has no argument."""
    conditions = {}
    for key in written.keys() & settings.with_trait(Trait.OFFERED):
        part, _, name = key.partition(".")
        if target := written.get(f"{part}._target_") and getattr(settings, part).target:
            with contextlib.suppress(InputError, TypeError, ValueError):  # building it will tell
                if name not in inspect.signature(load_target(target)).parameters:
                    conditions[key] = f"on {target}, which has no such argument"
    return conditions


def full_key(key: str, value: Any) -> str:
    """Spell out the short forms, such as `net=my.Net` and `learner.lr=0.1`."""
    group, _, rest = key.partition(".")
    if key in PARTS and isinstance(value, str) and names_class(value):
        return f"{key}._target_"
    if key == "learner._target_":
        return "learner"
    if group == "learner" and rest:
        return f"learner_arguments.{rest}"
    for name, start in LISTS.items():
        if key.startswith(f"{name}."):
            return start + key.removeprefix(f"{name}.")
    return key


def names_class(text: str) -> bool:
    """Tell whether `text` has the form `module.Class` or `module:Class`."""
    if text.startswith(LIBRARIES):
        return False
    words = text.replace(":", ".").split(".")
    return len(words) > 1 and all(word.isidentifier() for word in words) and words[-1] != "yaml"


def _with_arguments(values: Mapping[str, Any], key: str, start: str) -> dict[str, Any]:
    """Hand each `KEY.NAME` to the only class in the list `KEY`, or `KEY.WHICH.NAME` to that one."""
    rest = {name: value for name, value in values.items() if not name.startswith(start)}
    if len(rest) == len(values):
        return rest
    entries = rest.get(key) or []
    parts = [
        flatten(entry) if isinstance(entry, Mapping) else {"_target_": entry}
        for entry in (entries if isinstance(entries, list) else [entries])
    ]
    by_name = {str(index): part for index, part in enumerate(parts)}
    for part in reversed(parts):
        by_name[str(part.get("_target_")).replace(":", ".").rpartition(".")[2]] = part
    for argument in [name.removeprefix(start) for name in values if name not in rest]:
        which, _, name = argument.partition(".")
        if name and which in by_name:
            by_name[which][name] = values[start + argument]
        elif len(parts) == 1 and not which.isdecimal():
            parts[0][argument] = values[start + argument]
        else:
            raise InputError(
                f"{key}.{clip(argument)} does not say which of {len(parts)} {key} it is for. "
                f"Write {key}=[module.Class] +{key}.Class.KEY=VALUE."
            )
    return rest | {key: [unflatten(part) for part in parts]}
