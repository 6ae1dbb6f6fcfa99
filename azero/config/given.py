"""The settings that a user gave, each with the place that it came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from azero.base.catalog import OPENSPIEL
from azero.base.errors import InputError, clip
from azero.base.settings import Settings, flatten, unflatten

S = TypeVar("S", bound=Settings)

PARTS = ("game", "net", "search", "selfplay", "targets", "replay", "optimizer", "loss")
"""The groups of keys in which `_target_` names a class."""
LIMITS = ("budget.minutes", "budget.iterations", "budget.evaluations")
CALLBACK_ARGUMENTS = "callback_arguments."


class Origin(IntEnum):
    """Where a value came from."""

    FITTED = -1
    """The default experiment's file for a learner. It suits tic-tac-toe, and no other subject."""
    IMPLIED = 0
    """The default experiment, or a learner's own defaults. A stored run overrules them."""
    SHIPPED = 1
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
        obsolete, fields = set[str](), {key for key, _, _ in known.described()}
        for part in PARTS:
            target, name = f"{part}._target_", f"{part}.name"
            if values.get(target):
                obsolete |= {name} & fields
            elif target in values or (name in fields and values.get(name)):
                own = {key for key in self.values if key.startswith(f"{part}.")} - fields
                obsolete |= {target, *own} if self.values.get(target) else set()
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
        defaults = {name: own.default for name, own in settings.model_fields.items()}
        groups = {name: own for name, own in defaults.items() if isinstance(own, Settings)}
        presets = {name: own.model_dump(exclude_unset=True) for name, own in groups.items()}
        whole = Given().overlaid(flatten(presets), Origin.IMPLIED)
        values = whole.overlaid(self.values, Origin.IMPLIED).values
        return settings.parse(unflatten(_with_callback_arguments(values)))


def full_key(key: str, value: Any) -> str:
    """Spell out the short forms, such as `net=my.Net` and `learner.lr=0.1`."""
    group, _, rest = key.partition(".")
    if key in PARTS and isinstance(value, str) and names_class(value):
        return f"{key}._target_"
    if key == "learner._target_":
        return "learner"
    if group == "learner" and rest:
        return f"learner_arguments.{rest}"
    if group == "callbacks" and rest:
        return CALLBACK_ARGUMENTS + rest
    return key


def names_class(text: str) -> bool:
    """Tell whether `text` has the form `module.Class` or `module:Class`."""
    if text.startswith(OPENSPIEL):
        return False
    words = text.replace(":", ".").split(".")
    return len(words) > 1 and all(word.isidentifier() for word in words) and words[-1] != "yaml"


def _with_callback_arguments(values: Mapping[str, Any]) -> dict[str, Any]:
    """Hand each `callbacks.KEY` to the only callback, or `callbacks.WHICH.KEY` to that one."""
    rest = {key: own for key, own in values.items() if not key.startswith(CALLBACK_ARGUMENTS)}
    if len(rest) == len(values):
        return rest
    listed = rest.get("callbacks") or []
    callbacks = [
        flatten(own) if isinstance(own, Mapping) else {"_target_": own}
        for own in (listed if isinstance(listed, list) else [listed])
    ]
    by_name = {str(index): own for index, own in enumerate(callbacks)}
    for own in reversed(callbacks):
        by_name[str(own.get("_target_")).replace(":", ".").rpartition(".")[2]] = own
    for key in [key for key in values if key not in rest]:
        argument = key.removeprefix(CALLBACK_ARGUMENTS)
        which, _, name = argument.partition(".")
        if name and which in by_name:
            by_name[which][name] = values[key]
        elif len(callbacks) == 1 and not which.isdecimal():
            callbacks[0][argument] = values[key]
        else:
            raise InputError(
                f"callbacks.{clip(argument)} does not say which of {len(callbacks)} callbacks it "
                "is for. Write callbacks=[module.Class] +callbacks.Class.KEY=VALUE."
            )
    return rest | {"callbacks": [unflatten(own) for own in callbacks]}
