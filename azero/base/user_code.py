"""Find the user's code: in a traceback, among the loaded modules, and in a class's methods."""

import contextlib
import hashlib
import inspect
import itertools
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from azero.base.errors import clip

OWN_MODULES = {"__main__"}
"""Modules that count as the user's even if they are installed, as those that a target names."""

_NOTEBOOK_CELL = re.compile(r"ipykernel_\d+|ipython-input-")


def describe(error: BaseException) -> str:
    """Return an exception's type and message in one line."""
    message = clip(" ".join(str(error).split()), 400)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def culprit(error: BaseException) -> str | None:
    """Name the user's method or function that azero called last, if the traceback has one."""
    outwards = [frame for frame, _ in reversed(_calls(error))]
    from_users = itertools.dropwhile(lambda frame: not _is_users(frame), outwards)
    since_azero = itertools.takewhile(lambda frame: not _is_azero(frame), from_users)
    users_frames = list(filter(_is_users, since_azero))
    if not users_frames:
        return None
    code, variables = users_frames[-1].f_code, users_frames[-1].f_locals
    if "self" in variables and code.co_varnames[:1] == ("self",):
        return f"{type(variables['self']).__name__}.{code.co_name}"
    return code.co_qualname


def place(error: BaseException) -> str:
    """Return " (FILE, line N)" for the user's last line, or "" if the traceback has none.

    If that line called back into azero, the fault may be on either side, so both are named.
    """
    inside = ""
    for frame, line in reversed(_calls(error)):
        if _is_users(frame):
            return f" ({_file_name(frame)}, line {line}{inside})"
        if _is_azero(frame) and not inside:
            inside = f", in a call to azero that failed at {_file_name(frame)}, line {line}"
    return ""


def _calls(error: BaseException) -> list[tuple[FrameType, int]]:
    return list(traceback.walk_tb(error.__traceback__))


def is_own_module(names: Mapping[str, Any]) -> bool:
    """Tell by its global `names` whether a module is the user's, and no library's."""
    if _package(names) == "azero" or _package(names) in sys.stdlib_module_names:
        return False
    if names.get("__name__") in OWN_MODULES:
        return True
    file = names.get("__file__")
    return bool(file) and {"site-packages", "dist-packages"}.isdisjoint(Path(str(file)).parts)


def _package(names: Mapping[str, Any]) -> str:
    name = names.get("__package__") or names.get("__name__") or ""
    return name.partition(".")[0]


def _is_azero(frame: FrameType) -> bool:
    return _package(frame.f_globals) == "azero"


def _is_users(frame: FrameType) -> bool:
    return is_own_module(frame.f_globals)


def _file_name(frame: FrameType) -> str:
    file = frame.f_code.co_filename
    return "its notebook cell" if _NOTEBOOK_CELL.search(file) else Path(file).name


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
    modules: dict[str, ModuleType] = {}
    waiting = [_home_of(kind) for kind in classes]
    while waiting:
        module = waiting.pop()
        if module and module.__name__ not in modules and is_own_module(vars(module)):
            modules[module.__name__] = module
            waiting += _imported_by(module)
    return list(modules.values())


def unused_methods(subclass: type, base: type) -> dict[str, Any]:
    """Return the public methods that `subclass` adds to `base`, and that the user never names."""
    classes = [kind for kind in subclass.__mro__ if _is_users_class(kind)]
    inherited = {name for kind in subclass.__mro__ if kind not in classes for name in vars(kind)}
    hooks = {*inherited, *inspect.get_annotations(base)}
    members_of = {name: member for kind in classes for name, member in vars(kind).items()}
    methods = {name: m for name, m in members_of.items() if callable(m) and _code_of(m)}
    added = {name: m for name, m in methods.items() if name[0] != "_" and name not in hooks}
    if not added:
        return {}
    members = [member for module in own_modules(classes) for member in vars(module).values()]
    for kind in [*classes, *filter(inspect.isclass, members)]:
        members += vars(kind).values()
    named = {name for code in map(_code_of, members) if code for name in _names_in(code)}
    return {name: method for name, method in added.items() if name not in named}


def _is_users_class(kind: type) -> bool:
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
    texts = {constant for constant in code.co_consts if isinstance(constant, str)}
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return texts.union(code.co_names, *inner)
