"""The user's own classes: name them, load them by a `_target_`, and report their exceptions."""

import contextlib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from azero.base.errors import AzeroError, InputError, OwnCodeError, is_out_of_memory
from azero.base.user_code import OWN_MODULES, culprit, describe, place


class _Named(NamedTuple):
    kind: Any
    """The class that a target stands for."""
    namesake: Any
    """What its module held under that name at the time, if anything."""


_NAMED: dict[str, _Named] = {}
"""Classes that importing would not find: those from a function, or from another process."""


def target_of(kind: type) -> str:
    """Name a class so that `load_target` finds it, here and in the workers."""
    target = f"{kind.__module__}.{kind.__qualname__}".replace(".<locals>", "")
    adopt_targets({target: kind})
    return target


def adopt_targets(classes: Mapping[str, Any]) -> None:
    """Let each target stand for its class, until its module defines that name anew."""
    for target, kind in classes.items():
        _NAMED[target] = _Named(kind, _defined(target))
        if _defined(target) is kind:
            del _NAMED[target]


def local_targets() -> list[str]:
    """List the targets that another process cannot import, as a notebook's or a script's."""
    defined = vars(sys.modules["__main__"]).copy()
    names = [name for name in defined if isinstance(defined[name], type | FunctionType)]
    return [*_NAMED, *(f"__main__.{name}" for name in names)]


def can_find(target: str) -> bool:
    """Tell whether the top module of `module.Name` exists, without running any of it."""
    top = target.partition(".")[0]
    if target in _NAMED or top == "__main__" or Path(f"{top}.py").is_file():
        return True
    installed = importlib.util.find_spec(top)  # any folder is found, but only a package has a file
    return bool(installed and installed.origin) or any(Path(top).rglob("*.py"))


def load_target(target: str) -> Any:
    """Return what `module.Name` names, looking for the module in the working folder too.

    Never pass a name that was read from a checkpoint or a run folder: importing runs code.
    """
    if target in _NAMED and _NAMED[target].namesake is _defined(target):
        return _NAMED[target].kind
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        loaded = pkgutil.resolve_name(target)
    except (Exception, SystemExit) as error:
        if culprit(error):
            raise OwnCodeError(f"importing {target} failed: {blame(error)}") from error
        raise InputError(
            f"cannot load _target_={target}: {error}. Write it as module.Class, "
            "with module.py in the working folder or installed."
        ) from error
    OWN_MODULES.add(getattr(loaded, "__module__", ""))
    return loaded


def instantiate(
    target: str, *arguments: Any, keywords: Mapping[str, Any], offered: Mapping[str, Any] = {}
) -> Any:
    """Call `module.Name` with all `keywords`, and those of `offered` that its signature names."""
    factory = load_target(target)
    try:
        signature = inspect.signature(factory)
        keywords = {k: v for k, v in offered.items() if k in signature.parameters} | dict(keywords)
        signature.bind(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        raise InputError(f"{target} cannot be built from its settings: {error}.") from None
    try:
        return factory(*arguments, **keywords)
    except InputError:
        raise
    except Exception as error:
        raise OwnCodeError(f"building {target} failed: {blame(error)}") from error


def blame(error: BaseException) -> str:
    """Describe an exception from the user's code in one line, with the place it came from."""
    return describe(error) + place(error)


def own_code_error(error: BaseException) -> AzeroError | None:
    """Return a short error, with `error` as its cause, if that passed through the user's code."""
    unworded = isinstance(error, Exception | SystemExit) and not isinstance(error, AzeroError)
    if not unworded or is_out_of_memory(error) or not (name := culprit(error)):
        return None
    if isinstance(error, SystemExit):
        short = OwnCodeError(f"{name} called sys.exit({error.code!r}){place(error)}")
    else:
        short = OwnCodeError(f"{name} failed: {blame(error)}")
    short.__cause__ = error
    return short


@contextlib.contextmanager
def naming_own_code() -> Iterator[None]:
    """Raise the `own_code_error` of any exception that has one. It also decorates functions."""
    try:
        yield
    except BrokenPipeError:  # the reader of a `print` has gone, which is nobody's mistake
        raise
    except (Exception, SystemExit) as error:
        if interrupt := _interrupt_behind(error):
            raise interrupt from None
        if short := own_code_error(error):
            raise short from error
        raise


def _interrupt_behind(error: BaseException) -> BaseException | None:
    """Ctrl-C can come out of Numba or zipfile as another error, after which a sweep would go on."""
    cause = None if isinstance(error, AzeroError) else error.__context__
    while cause and not isinstance(cause, KeyboardInterrupt):
        cause = cause.__context__
    return cause


def _defined(target: str) -> Any:
    module, _, name = target.rpartition(".")
    return getattr(sys.modules.get(module), name, None)
