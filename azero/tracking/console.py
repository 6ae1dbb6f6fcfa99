"""The terminal: results on stdout; warnings, and bars if a person is watching, on stderr."""

import sys
import textwrap
from collections.abc import Sequence
from typing import Any, Self

from tqdm import tqdm

prefix = ""
"""Starts every line. Jobs that share a terminal set it, and then show no bars."""


def say(text: str = "") -> None:
    """Print a result, above any progress bar."""
    tqdm.write(textwrap.indent(text, prefix), file=sys.stdout)
    sys.stdout.flush()


def remark(text: str) -> None:
    """Print to stderr, above any progress bar."""
    tqdm.write(textwrap.indent(text, prefix), file=sys.stderr)


def warn(text: str) -> None:
    """Print a warning."""
    remark(f"warning: {text}")


class Bar:
    """A progress bar with the time left. It shows on a terminal only."""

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

    def advance(self, amount: float) -> None:
        """Move on by `amount`, but never past the end."""
        self._bar.update(max(0, min(amount, self._left - 1e-9)))
        self._left -= amount

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.close()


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
