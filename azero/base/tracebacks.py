"""Find the user's own code in an exception's traceback."""

import itertools
import re
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import FrameType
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
    from_own = itertools.dropwhile(lambda frame: not _is_own(frame), outwards)
    own = list(filter(_is_own, itertools.takewhile(lambda frame: not _is_azero(frame), from_own)))
    if not own:
        return None
    code, variables = own[-1].f_code, own[-1].f_locals
    if "self" in variables and code.co_varnames[:1] == ("self",):
        return f"{type(variables['self']).__name__}.{code.co_name}"
    return code.co_qualname


def place(error: BaseException) -> str:
    """Return " (FILE, line N)" for the user's last line, or "" if the traceback has none.

    If that line called back into azero, the fault may be on either side, so both are named.
    """
    inside = ""
    for frame, line in reversed(_calls(error)):
        if _is_own(frame):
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


def _is_own(frame: FrameType) -> bool:
    return is_own_module(frame.f_globals)


def _file_name(frame: FrameType) -> str:
    file = frame.f_code.co_filename
    return "its notebook cell" if _NOTEBOOK_CELL.search(file) else Path(file).name
