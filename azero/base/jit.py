"""The one way that azero compiles a function."""

import contextlib
import functools
import hashlib
import math
import pickle
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (azero[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile `function` with Numba on first use. azero's own kernels are then kept on disk."""
    return _compiled(function)


def inline_kernel(function: F) -> F:
    """Like `kernel`, but other kernels take in its body, and so spare the cost of a call."""
    return _compiled(function, inline="always")


def bare_kernel(function: F) -> F:
    """Like `kernel`, for one that makes no array and returns none.

    Numba then counts no references, which in small kernels takes most of the time.
    """
    return _compiled(function, _nrt=False)


def inner_kernel(function: F) -> F:
    """Like `bare_kernel`, for one that only kernels call. It compiles sooner."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(F, numba.njit(**_OPTIONS, **options)(function))  # type: ignore[call-overload]


def transient_kernel(function: F, makes_arrays: bool) -> F:
    """Like `kernel`, for one that calls a user's kernel, and so cannot be kept on disk."""
    return cast(F, numba.njit(**_OPTIONS, _nrt=makes_arrays)(function))  # type: ignore[call-overload]


def _compiled(function: F, **options: Any) -> F:
    dispatcher: Any = numba.njit(**_OPTIONS, **options)(function)  # type: ignore[call-overload]
    if str(function.__module__).startswith("azero.") and not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        with contextlib.suppress(RuntimeError):  # no folder takes files, so compile at each start
            dispatcher._cache = _DiskCache(function)
    return cast(F, dispatcher)


class CompileWatch(event.Listener):
    """Hears of every compilation until it is closed, and calls `on_first` at the first."""

    def __init__(self, on_first: Callable[[], None] = lambda: None) -> None:
        self._on_first = functools.cache(on_first)
        self._depth = 0
        self._ended = -math.inf
        event.register("numba:compile", self)

    @property
    def busy(self) -> bool:
        """Kernels that follow each other within a second count as one compilation."""
        return self._depth > 0 or time.monotonic() < self._ended + 1

    def close(self) -> None:
        event.unregister("numba:compile", self)

    def on_start(self, _: event.Event) -> None:
        self._depth += 1  # one kernel may be compiled inside another
        self._on_first()

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        self._ended = time.monotonic()


_FunctionCache: Any = caching.FunctionCache


class _DiskCache(_FunctionCache):  # type: ignore[misc]
    """Numba's cache, with two changes.

    Numba renews a kernel only when its own file changes, so an edit to a kernel or a constant that
    it imports would have no effect. Here such an edit renews it too. And a damaged file or a full
    disk only costs a compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _sources_digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)


@functools.cache
def _sources_digest(module: str) -> bytes:
    """Hash a module, and all of azero that it imports, however indirectly."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).digest()


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """Return a module's source, and the names that it imports. Other names have no source."""
    path = _PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
    if not path.is_file():
        return b"", []
    source = path.read_bytes()
    imported = []
    for home, names in _IMPORT.findall(source.decode()):
        imported.append(home)
        if _PACKAGE.joinpath(*home.split(".")[1:]).is_dir():
            imported += [f"{home}.{member}" for member in re.findall(r"\w+", names)]
    return source, imported
