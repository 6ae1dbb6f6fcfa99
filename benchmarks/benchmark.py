"""What a benchmark is: rows to measure, and the texts and plots that the docs make of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from benchmarks.judges import Judge
from benchmarks.workbench import Workbench

Figures = Mapping[str, Any]
"""What each row has measured, by the row's name."""


@dataclass(frozen=True)
class Row:
    """One measurement, which is stored as soon as it ends."""

    name: str
    measure: Callable[[Workbench], Any]
    """Returns the figures, in a form that JSON can hold."""
    needs: Sequence[Judge] = ()


@dataclass(frozen=True)
class Benchmark:
    """Rows that share a working folder and a file of results."""

    name: str
    about: str
    rows: Sequence[Row]
    texts: Callable[[Figures], dict[str, str]]
    """Returns Markdown by key. A page asks for it with `<!--NAME.KEY-->` and `<!--/-->`."""
    plots: Mapping[str, Callable[[Figures], Figure]] = field(default_factory=dict)
    """By the name of their file in `docs/images`."""
