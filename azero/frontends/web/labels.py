"""Shorten players' names for the menus, and keep what tells them apart."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from os.path import commonprefix

MAX_LENGTH = 24
_BEFORE, _AFTER = 12, 8
"""The characters kept around a difference, unless its part ends sooner."""
_PART = re.compile(r"[/\\, ]*([^/\\, ]*)")
"""A folder's name or one setting, after what separates it from the one before."""
_WORD_GAP = re.compile(r"[_-]|\.(?!\d)")


def short_labels(names: Iterable[str]) -> dict[str, str]:
    """Return a label for each name. A long one keeps the parts in which it differs from others."""
    labels = {name: name for name in names}
    long = sorted(name for name in labels if len(name) > MAX_LENGTH)
    shared = [len(commonprefix(pair)) for pair in pairwise(long)]  # noqa: RUF071
    for index, name in enumerate(long):
        # In a sorted list, two names share as much as the least of the neighbours between them.
        forks = {*accumulate(reversed(shared[:index]), min), *accumulate(shared[index:], min)}
        labels[name] = _excerpt(name, forks) if forks else f"…{name[1 - MAX_LENGTH :]}"
    return labels


def _excerpt(name: str, forks: set[int]) -> str:
    kept: set[int] = set()
    for fork in forks:
        first, end = next(part.span(1) for part in _PART.finditer(name) if part.end() >= fork)
        start = max(first, fork - _BEFORE)
        if start > first and (gap := _WORD_GAP.search(name, start - 1, fork)):
            start = gap.end()
        kept.update(range(start, min(end, fork + _AFTER)))
    marked = "".join(char if index in kept else "…" for index, char in enumerate(name))
    return re.sub("…+", "…", marked)
