"""What every kind of report hands to the command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn when it is needed."""

    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Report:
    """A page, with its figures and numbers."""

    template: str
    values: Mapping[str, Any]
    """What the template shows beside the charts."""
    charts: Mapping[str, Chart]
    """By a name that fits in a file's."""
    tables: Mapping[str, list[dict[str, Any]]]
    """The rows of each CSV file, by what its name adds to the page's."""
    text: str
    """For the terminal."""
    warnings: list[str]
