"""Figures, drawn with Matplotlib. No window opens, and users' text is never read as markup."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from azero.base.arrays import Array
from azero.reports.page import colour
from azero.run.tracking.summary import Opening, SampleGame

_MARKERS = "os^DvP*X<>hpd"
"""One more than there are colours, so that the pairs take long to repeat."""
MAX_LEGEND = 30
MAKER = "azero report"
"""The creator that a saved figure names."""


def style(index: int) -> dict[str, Any]:
    """Return the `index`-th curve's colour and marker. Either tells twelve curves apart."""
    return {"color": colour(index), "marker": _MARKERS[index % len(_MARKERS)], "markersize": 4.5}


def chart(x_label: str, y_label: str, width: float = 4.6) -> tuple[Figure, Axes]:
    figure, axes = _figure(width, width * 0.68)
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(useOffset=False)
    return figure, axes


def count_from_zero(axes: Axes) -> None:
    """Start the x axis at 0, and write large numbers as 20k or 3M."""
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6))
    if axes.get_xlim()[1] >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def logarithmic(axes: Axes, low: float, high: float) -> None:
    """Make the x axis logarithmic, with a few labels that stay apart however short its range is."""
    axes.set_xscale("log")
    if high < 10 * low:
        axes.xaxis.set_major_locator(MaxNLocator(4))
    elif high < 100 * low:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Put a legend below the axes, and make the figure taller by as much."""
    if not 0 < len(entries) <= MAX_LEGEND:
        return
    room = int(figure.get_figwidth() * 14)  # characters
    names = [textwrap.fill(name, room - 6) for name in entries]
    columns = min(4, max(1, room // (max(map(len, names)) + 7)))
    legend = figure.legend(
        entries.values(), [""] * len(names), loc="outside lower center", ncols=columns, **_LEGEND
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)  # legend() would drop a name that starts with _
    rows = sum(name.count("\n") + 1 for name in names) / columns
    figure.set_figheight(figure.get_figheight() + 0.19 * np.ceil(rows))


def add_note(figure: Figure, lines: Sequence[str]) -> None:
    """Write above the axes what was measured, so that a figure can stand alone."""
    room = int(figure.get_figwidth() * 16)
    wrapped = [part for line in lines for part in textwrap.wrap(line, room)]
    figure.suptitle("\n".join(wrapped), x=0.01, ha="left", size=8, color="#444", parse_math=False)
    figure.set_figheight(figure.get_figheight() + 0.14 * len(wrapped))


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
        mark = marks[row, column]
        size = 120 / max(marks.shape)
        axes.text(column + 0.5, row + 0.5, mark, color=colour(mark == "O"), size=size, **_CENTRED)
    axes.set_title(f"X: {game.first}, O: {game.second}", size=10, parse_math=False)
    return figure


def svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(_SVG_METADATA))
    return text.getvalue()[text.getvalue().index("<svg") :]


def picture(figure: Figure, kind: str) -> bytes:
    """Return a figure as a pdf, svg or png file. The same figure gives the same bytes."""
    content = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": MAKER}):  # no Type 3 fonts
        figure.savefig(content, format=kind, dpi=200, metadata=_FILE_METADATA[kind])
    return content.getvalue()


def pixels(figure: Figure) -> Array:
    """Return a figure as uint8[height, width, 4]."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())  # type: ignore[no-untyped-call]


_SVG_METADATA = ("Creator", "Date", "Format", "Type")
_FILE_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": MAKER, "CreationDate": None},
    "svg": {"Creator": MAKER, "Date": None},
    "png": {"Software": MAKER},
}
_LEGEND: dict[str, Any] = {"fontsize": 9, "frameon": False, "columnspacing": 1.2}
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
