"""The figures of a comparison."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from azero.run.comparison.groups import Group
from azero.run.comparison.measures import AXES, Measure
from azero.run.comparison.sooner import Points
from azero.run.comparison.standings import END, Standing, Standings
from azero.run.tracking import plots
from azero.run.tracking.line_chart import Curve
from azero.run.tracking.palette import colour

_POINTS = 60
_MARKS_PER_CURVE = 6


def mean_curve(runs: Sequence[Points]) -> Curve:
    """Average the runs from where all have a measurement. The band is their range."""
    series = [(x, y) for x, y in runs if x.any()]
    if len(series) <= 1:
        return Curve(*(series[0] if series else (np.empty(0), np.empty(0))))
    start, end = max(x[0] for x, _ in series), min(x[-1] for x, _ in series)
    grid = np.linspace(start, end, _POINTS) if start < end else np.array([start])
    values = np.array([np.interp(grid, x, y) for x, y in series])
    return Curve(grid, values.mean(axis=0), (values.min(axis=0), values.max(axis=0)))


def draw_curves(
    groups: Sequence[Group], measure: Measure, axis: str, notes: Sequence[str]
) -> Figure:
    """Draw each group's mean and band. Unfinished runs are dotted."""
    figure, axes = plots.chart(AXES[axis][1], measure.label, width=5.5)
    legend: dict[str, Artist] = {}
    for index, group in enumerate(groups):
        curve = mean_curve([measure.series(run, axis) for run in group.counted])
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
            axes.vlines(curve.x, *curve.band, color=colour(index), alpha=0.4)
        elif curve.band:
            shade = 0.18 if len(groups) <= 4 else 0.07
            axes.fill_between(curve.x, *curve.band, color=colour(index), alpha=shade, linewidth=0)
    for index, group in enumerate(groups):
        for run in group.runs if group.finished else []:
            if not run.finished:
                axes.plot(*measure.series(run, axis), color=colour(index), ls=":", lw=1)
                legend["an unfinished run"] = Line2D([], [], color="#555555", ls=":", lw=1)
    plots.count_from_zero(axes)
    plots.add_legend(figure, legend)
    plots.add_note(figure, notes)
    return figure


def draw_standings(standings: Standings, groups: Sequence[Group], notes: Sequence[str]) -> Figure:
    """Draw the table: a row for each group, a mark for each run, and a bar for their mean."""
    rows = standings.rows[: plots.MAX_LEGEND]
    columns = [own for own in rows[0].values if any(row.values[own] for row in rows)] or [END]
    figure, panels = _rows_and_panels(rows, columns)
    for axes, column in zip(panels, columns, strict=True):
        for place, row in enumerate(rows):
            _draw_row(axes, place, row.values[column], row.mean(column), groups.index(row.group))
    label = f"{standings.measure.label}: each run, and their mean"
    figure.supxlabel(label, size=10, parse_math=False)
    plots.add_note(figure, notes)
    return figure


def draw_sooner(standings: Standings, groups: Sequence[Group], notes: Sequence[str]) -> Figure:
    """Draw by what factor each group, and each of its runs, is sooner than the baseline."""
    rows = [row for row in standings.rows if row.sooner][: plots.MAX_LEGEND]
    known = [axis for axis in AXES if any(axis in row.sooner for row in rows)]
    titles = [f"by {AXES[axis][0]}" for axis in known]
    figure, panels = _rows_and_panels(rows, titles)
    for axes, axis in zip(panels, known, strict=True):
        axes.axvline(1, color="#888888", linestyle="--", linewidth=0.8)
        for place, row in enumerate(rows):
            if factor := row.sooner.get(axis):
                _draw_row(axes, place, factor.runs, factor.group, groups.index(row.group))
        end = 1.05 * max(1.5, axes.get_xlim()[1])
        axes.set_xlim(-0.05 * end, end)
    figure.supxlabel("Times sooner: each run, and their mean curve. 0 is never.", size=10)
    baselines = dict.fromkeys(row.baseline.group.short_name for row in rows if row.baseline)
    plots.add_note(figure, [f"To reach the final strength of {', or '.join(baselines)}.", *notes])
    return figure


def _rows_and_panels(rows: Sequence[Standing], titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
    names = [textwrap.fill(row.group.short_name, 36) for row in rows]
    height = 0.12 + 0.16 * max(name.count("\n") + 1 for name in names)
    figure = Figure((8.5, 1.0 + height * len(rows)), layout="constrained")
    (panels,) = figure.subplots(1, len(titles), sharey=True, squeeze=False)
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, size=10)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.tick_params(labelsize=9, left=False)
        axes.grid(color="#e6e6e6")
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[0].set_yticks(range(len(rows)), names, parse_math=False)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    return figure, list(panels)


def _draw_row(axes: Axes, place: int, runs: Sequence[float], mean: float, group: int) -> None:
    axes.plot(sorted(runs), [place] * len(runs), lw=1, **plots.style(group))
    axes.plot(mean, place, "|", ms=13, mew=2, color=colour(group))
