"""What every kind of report hands to the command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from matplotlib.figure import Figure

from azero.base.errors import InputError, clip, suggest

T = TypeVar("T")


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


def choose_figure(figures: Mapping[str, T], name: str) -> T:
    """Return what belongs to the figure that the user named."""
    if name not in figures:
        choices = f"Choose from {', '.join(figures)}." if figures else "These runs give none."
        raise InputError(f"there is no figure {clip(name)}.{suggest(name, figures)} {choices}")
    return figures[name]
