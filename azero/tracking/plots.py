"""Figures, drawn with Matplotlib. No window opens, and users' text is never read as markup."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from azero.base.arrays import Array
from azero.tracking.summary import Opening, SampleGame

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Curve:
    """A line, and perhaps a band around it."""

    x: Array
    y: Array
    band: tuple[Array, Array] | None = None


def colour(index: int) -> str:
    """Return the colour of the `index`-th curve."""
    return _COLOURS[index % len(_COLOURS)]


def curves(
    lines: Mapping[str, Curve],
    x_label: str,
    y_label: str,
    y_range: tuple[float, float] | None = None,
    legend: bool = True,
) -> Figure:
    """Draw curves on one pair of axes."""
    figure, axes = _figure(4.6, 3.3)
    for index, (name, curve) in enumerate(lines.items()):
        dashes = _DASHES[index // len(_COLOURS) % len(_DASHES)]
        marker = "o" if len(curve.x) <= 20 else None
        axes.plot(curve.x, curve.y, color=colour(index), ls=dashes, marker=marker, ms=3, label=name)
        if curve.band:
            axes.fill_between(curve.x, *curve.band, color=colour(index), alpha=0.18, linewidth=0)
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label, parse_math=False)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=x_label == "iteration"))
    if axes.get_xlim()[1] >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if y_range:
        margin = (y_range[1] - y_range[0]) * 0.03
        axes.set_ylim(y_range[0] - margin, y_range[1] + margin)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    if legend and len(lines) > 1:
        columns = 3 if max(map(len, lines)) <= 12 else 2 if max(map(len, lines)) <= 24 else 1
        key = figure.legend(loc="outside lower center", ncols=columns, fontsize=9, frameon=False)
        for text in key.get_texts():
            text.set_parse_math(False)
    return figure


def heat_map(opening: Opening) -> Figure:
    """Draw the policy for the first move."""
    figure, axes = _board(opening)
    policy = np.array(opening.policy)
    axes.pcolormesh(policy, cmap="Blues", vmin=0, edgecolors="white", linewidth=0.5)
    size = min(11, 75 / max(policy.shape))
    for row, column in np.argwhere(policy >= 0.01):
        share = policy[row, column]
        ink = "white" if share > 0.6 * policy.max() else "black"
        axes.text(column + 0.5, row + 0.5, f"{share:.0%}", color=ink, size=size, **_CENTRED)
    return figure


def final_board(game: SampleGame, labels: Opening) -> Figure:
    """Draw the end of a game."""
    figure, axes = _board(labels)
    marks = np.array(list(game.frames[-1])).reshape(len(labels.rows), len(labels.columns))
    axes.pcolormesh(np.zeros(marks.shape), cmap="Greys", edgecolors="#cccccc", linewidth=0.5)
    for row, column in np.argwhere(marks != "."):
        mark, size = marks[row, column], 120 / max(marks.shape)
        axes.text(column + 0.5, row + 0.5, mark, color=colour(mark == "O"), size=size, **_CENTRED)
    axes.set_title(f"X: {game.first}, O: {game.second}", size=10, parse_math=False)
    return figure


def svg(figure: Figure) -> str:
    """Return a figure as an element for an HTML page."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(_SVG_METADATA))
    return text.getvalue()[text.getvalue().index("<svg") :]


def pixels(figure: Figure) -> Array:
    """Return a figure as uint8[height, width, 4]."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())  # type: ignore[no-untyped-call]


_SVG_METADATA = ("Creator", "Date", "Format", "Type")
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.tick_params(labelsize=9)
    return figure, axes


def _board(labels: Opening) -> tuple[Figure, Axes]:
    figure, axes = _figure(3.2, 3.2)
    size = min(9, 130 / max(len(labels.columns), len(labels.rows)))
    axes.set_xticks(np.arange(len(labels.columns)) + 0.5, labels.columns, size=size)
    axes.set_yticks(np.arange(len(labels.rows)) + 0.5, labels.rows, size=size)
    axes.set(xlim=(0, len(labels.columns)), ylim=(len(labels.rows), 0), aspect="equal")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure, axes
