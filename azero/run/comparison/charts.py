"""The figures of a comparison."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from azero.run.comparison.groups import Group
from azero.run.comparison.standings import COLUMNS, END, Standings
from azero.run.tracking import plots
from azero.run.tracking.run_data import RunData

_POINTS = 60
_MARKS_PER_CURVE = 6


def mean_curve(runs: Sequence[RunData], metric: str, axis: str) -> plots.Curve:
    """Average the runs from where all have a measurement. The band is their range."""
    series = [points for run in runs if (points := run.series(metric, axis))[0].any()]
    if len(series) <= 1:
        return plots.Curve(*(series[0] if series else (np.empty(0), np.empty(0))))
    start, end = max(x[0] for x, _ in series), min(x[-1] for x, _ in series)
    grid = np.linspace(start, end, _POINTS) if start < end else np.array([start])
    values = np.array([np.interp(grid, x, y) for x, y in series])
    return plots.Curve(grid, values.mean(axis=0), (values.min(axis=0), values.max(axis=0)))


def draw_curves(groups: Sequence[Group], metric: str, axis: str, labels: tuple[str, str]) -> Figure:
    """Draw each group's mean and band. Unfinished runs are dotted."""
    figure, axes = plots.chart(*labels, width=5.5)
    legend: dict[str, Artist] = {}
    for index, group in enumerate(groups):
        curve, colour = mean_curve(group.counted, metric, axis), plots.colour(index)
        if not len(curve.x):
            continue
        step = max(1, len(curve.x) // _MARKS_PER_CURVE)
        dashes = "-" if group.finished else ":"
        (legend[group.short_name],) = axes.plot(
            curve.x,
            curve.y,
            ls=dashes,
            lw=1.4,
            markevery=(index % step, step),
            **plots.style(index),
        )
        if curve.band and len(curve.x) == 1:
            axes.vlines(curve.x, *curve.band, color=colour, alpha=0.4)
        elif curve.band:
            shade = 0.18 if len(groups) <= 4 else 0.07
            axes.fill_between(curve.x, *curve.band, color=colour, alpha=shade, linewidth=0)
    for index, group in enumerate(groups):
        for run in group.runs if group.finished else []:
            if not run.finished:
                axes.plot(*run.series(metric, axis), color=plots.colour(index), ls=":", lw=1)
                legend["an unfinished run"] = Line2D([], [], color="#555555", ls=":", lw=1)
    plots.count_from_zero(axes)
    plots.add_legend(figure, legend)
    return figure


def draw_standings(standings: Standings, groups: Sequence[Group], label: str) -> Figure:
    """Draw the table: a row for each group, a mark for each run, and a bar for their mean."""
    index_of = {group.name: index for index, group in enumerate(groups)}
    rows = standings.rows[: plots.MAX_LEGEND]
    names = [textwrap.fill(row.group.short_name, 36) for row in rows]
    height = 0.12 + 0.16 * max(name.count("\n") + 1 for name in names)
    figure = Figure((8.5, 1.0 + height * len(rows)), layout="constrained")
    columns = [own for own in COLUMNS if any(row.values[own] for row in rows)] or [END]
    (panels,) = figure.subplots(1, len(columns), sharey=True, squeeze=False)
    for axes, column in zip(panels, columns, strict=True):
        for place, row in enumerate(rows):
            own, style = row.values[column], plots.style(index_of[row.group.name])
            axes.plot(sorted(own), [place] * len(own), lw=1, **style)
            axes.plot(row.mean(column), place, "|", ms=13, mew=2, color=style["color"])
        axes.set_title(column, size=10)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=9, left=False)
        axes.grid(color="#e6e6e6")
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[0].set_yticks(range(len(rows)), names, parse_math=False)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel(f"{label}: each run, and their mean", size=10, parse_math=False)
    return figure
