"""Look into the user's own code: which modules it spans, and which methods nothing calls."""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from azero.base.tracebacks import is_own_module


def source_digests(classes: Iterable[Any]) -> dict[str, str]:
    """Return a hash of each file of the user's that `classes` rest on, by its path in its package.

    A notebook has no file, and so no hash.
    """
    digests = {}
    for module in own_modules(classes):
        with contextlib.suppress(OSError, AttributeError, TypeError):
            path = Path(module.__file__)  # type: ignore[arg-type]
            depth = module.__name__.count(".") + 1 + (path.stem == "__init__")
            lines = path.read_bytes().splitlines()
            digests["/".join(path.parts[-depth:])] = hashlib.sha256(b"\n".join(lines)).hexdigest()
    return digests


def own_modules(classes: Iterable[Any]) -> list[ModuleType]:
    """Return the user's modules that define `classes`, and those that they import from."""
    found: dict[str, ModuleType] = {}
    waiting = [_home_of(own) for own in classes]
    while waiting:
        module = waiting.pop()
        if module and module.__name__ not in found and is_own_module(vars(module)):
            found[module.__name__] = module
            waiting += _imported_by(module)
    return list(found.values())


def unused_methods(own: type, base: type) -> dict[str, Any]:
    """Return the public methods that `own` adds to `base`, and that the user's code never names."""
    classes = [kind for kind in own.__mro__ if _is_own(kind)]
    inherited = {name for kind in own.__mro__ if kind not in classes for name in vars(kind)}
    hooks = {*inherited, *inspect.get_annotations(base)}
    added = {
        name: member
        for kind in classes
        for name, member in vars(kind).items()
        if callable(member) and _code_of(member) and name[0] != "_" and name not in hooks
    }
    if not added:
        return {}
    members = [member for module in own_modules(classes) for member in vars(module).values()]
    for kind in [*classes, *filter(inspect.isclass, members)]:
        members += vars(kind).values()
    named = {name for code in map(_code_of, members) if code for name in _names_in(code)}
    return {name: method for name, method in added.items() if name not in named}


def _is_own(kind: type) -> bool:
    home = _home_of(kind)
    return home is None or is_own_module(vars(home))


def _home_of(value: Any) -> ModuleType | None:
    if inspect.ismodule(value):
        return value
    if inspect.isclass(value) or _code_of(value):
        return sys.modules.get(value.__module__)
    return None


def _imported_by(module: ModuleType) -> Iterator[ModuleType | None]:
    """Yield where its names come from. `from x import CONSTANT` shows only in the module's code."""
    yield from map(_home_of, list(vars(module).values()))
    with contextlib.suppress(AttributeError, ImportError, OSError, SyntaxError):
        code = module.__loader__.get_code(module.__name__)  # type: ignore[union-attr]
        yield from map(sys.modules.get, code.co_names)


def _code_of(member: Any) -> CodeType | None:
    """Return the code of a function, also of one in a kernel, a property or a decorator."""
    for wrapped in ("py_func", "fget", "func", "__wrapped__"):
        if inspect.getattr_static(member, wrapped, None) is not None:
            member = getattr(member, wrapped)
    return member.__code__ if inspect.isfunction(member) else None


def _names_in(code: CodeType) -> set[str]:
    """Return the names and the texts in some code. A text may go to `getattr`."""
    texts = {own for own in code.co_consts if isinstance(own, str)}
    inner = [_names_in(own) for own in code.co_consts if isinstance(own, CodeType)]
    return texts.union(code.co_names, *inner)
