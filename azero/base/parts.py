"""What the replaceable parts of an algorithm share: how they are built, and how they are blamed."""

import inspect
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numpy as np

from azero.base.attributes import build_and_watch, store_attributes
from azero.base.errors import InputError, suggest
from azero.base.plugins import instantiate
from azero.base.settings import Pluggable
from azero.base.user_code import unused_methods


class Part:
    """A search rule, or a way to play, to make targets or to replay. Its attributes are stored."""

    def __init__(self, config: Any) -> None:
        self.config = config
        """The run's settings. A search rule gets those of `search` alone."""


class WorkerPart(Part):
    """A part of which each self-play job gets a copy."""

    def gather(self, copies: Sequence[Self]) -> None:
        """Take in what the copies learned. They return after each iteration, in a fixed order."""
        before = store_attributes(self)
        for theirs in map(store_attributes, copies):
            equal = (np.array_equal(before[key], theirs[key], equal_nan=True) for key in before)
            same = before.keys() == theirs.keys() and all(equal)
            if not same:
                raise InputError(
                    f"{type(self).__name__} changes its attributes in self-play, where each job "
                    "has its own copy. Define gather(self, copies) to merge them, or start the "
                    "name of a scratch attribute with an underscore."
                )


P = TypeVar("P", bound=Part)


def make_part(group: Pluggable, built_in: type[P], config: Any, base: type | None = None) -> P:
    """Build the class that a `group` of settings names as its `_target_`, or else `built_in`."""
    if group.target is None:
        return built_in(config)
    base = base or built_in
    part = build_and_watch(partial(instantiate, group.target, config, keywords=group.arguments))
    if not isinstance(part, base):
        raise InputError(f"{group.target} must derive from azero.{base.__name__}.")
    if not hasattr(part, "config"):
        raise InputError(f"{group.target}.__init__ must call super().__init__(config).")
    refuse_unused_methods(type(part), base)
    return cast(P, part)


def refuse_unused_methods(subclass: type, base: type) -> None:
    """Refuse a method that nothing calls. Its author expects that azero will."""
    hooks = [name for name, _ in inspect.getmembers(base, inspect.isfunction) if name[0] != "_"]
    for name, method in unused_methods(subclass, base).items():
        hint = suggest(name, hooks) or f" Of azero.{base.__name__} it calls {', '.join(hooks)}."
        raise InputError(
            f"azero never calls {subclass.__name__}.{name} ({_place(method)}).{hint} "
            f"If it is a helper, call it _{name}."
        )


def _place(function: Any) -> str:
    code = inspect.unwrap(getattr(function, "py_func", function)).__code__
    return f"{Path(code.co_filename).name}, line {code.co_firstlineno}"


def require(kept: object, owner: object, method: str, promise: str) -> None:
    """Refuse what a part's method returned unless `kept`, and name the line where it stands."""
    if kept:
        return
    place = _place(getattr(owner, method))
    raise InputError(f"{type(owner).__name__}.{method} ({place}) must {promise}.")


def require_array(answer: Any, shape: tuple[int, ...], owner: object, method: str) -> Any:
    """Return a method's `answer` as an array, if it is one of finite numbers with that shape."""
    try:
        array = np.asarray(answer)
    except ValueError:  # its rows differ in length
        array = np.array(None)
    actual = list(array.shape) if array.dtype.kind in "biuf" else type(answer).__name__
    promise = f"return numbers of shape {list(shape)}, not {actual}"
    require(actual == list(shape), owner, method, promise)
    require(np.isfinite(array).all(), owner, method, "return finite numbers")
    return array
