"""The terminal: results on stdout; warnings, and bars if a person is watching, on stderr."""

import contextlib
import sys
import textwrap
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TextIO

from tqdm import tqdm

prefix = ""
"""Starts every line. Jobs that share a terminal set it, and then show no bars."""

_TICK = 1.0
_FIRST_SIGN, _LATER_SIGNS = 15.0, 30.0
"""Seconds of silence before the first sign of life where no bar shows, and between later ones."""
_last_line = 0.0


def say(text: str = "") -> None:
    """Print a result, above any progress bar."""
    _write(text, sys.stdout)


def remark(text: str) -> None:
    """Print to stderr, above any progress bar."""
    _write(text, sys.stderr)


def warn(text: str) -> None:
    remark(f"warning: {text}")


def warn_all(texts: Iterable[str]) -> None:
    for text in texts:
        warn(text)


def _write(text: str, stream: TextIO) -> None:
    global _last_line
    _last_line = time.monotonic()
    tqdm.write(textwrap.indent(text, prefix), file=stream)
    stream.flush()


class Bar(AbstractContextManager["Bar"]):
    """A progress bar whose clock keeps running. Off a terminal, a line ends each long silence."""

    def __init__(self, label: str, total: float, done: float = 0) -> None:
        self._bar = tqdm(
            desc=label,
            total=total,
            initial=min(done, total),
            file=sys.stderr,
            disable=True if prefix else None,
            leave=False,
            dynamic_ncols=True,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left",
        )
        self._left = total - done
        self.doing = label
        """Completes "still ..." in a sign of life."""
        self._closed = threading.Event()
        self._watch = threading.Thread(target=self._show_life, daemon=True)
        self._watch.start()

    def advance(self, amount: float) -> None:
        """Move on by `amount`, but never past the end."""
        self._bar.update(max(0, min(amount, self._left - 1e-9)))
        self._left -= amount

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._watch.join()
        self._bar.close()

    def _show_life(self) -> None:
        began = time.monotonic()
        due = 0.0
        with contextlib.suppress(OSError, ValueError):  # nobody reads stderr any more
            while not self._closed.wait(_TICK):
                now = time.monotonic()
                silence = now - max(began, _last_line)
                if not self._bar.disable:
                    self._bar.refresh()
                elif silence >= _FIRST_SIGN and now >= due:
                    line = f"still {self.doing} ({tqdm.format_interval(silence)})"
                    print(prefix + line, file=sys.stderr, flush=True)
                    due = now + _LATER_SIGNS


def table(header: Sequence[str], rows: Sequence[Sequence[Any]], left: int = 1) -> str:
    """Lay rows out in columns. The first `left` columns are flush left, the others right."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )
