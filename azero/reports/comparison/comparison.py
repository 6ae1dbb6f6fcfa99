"""Several runs on one page: grouped by the settings that differ, ranked and drawn."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from pydantic import Field

from azero.base.errors import InputError, clip, suggest
from azero.base.settings import Texts
from azero.reports import plots
from azero.reports.comparison.entries import RatingSettings
from azero.reports.comparison.groups import Group, group_runs
from azero.reports.comparison.leads import Points
from azero.reports.comparison.measures import AXES, FLOPS, STRENGTH, USUAL_METRICS, Measure, Metric
from azero.reports.comparison.standings import (
    END,
    LISTED,
    MEANS,
    Standing,
    Standings,
    columns,
    some,
    verdict,
)
from azero.reports.comparison.strength import Strength
from azero.reports.files import Chart, Report, choose_figure
from azero.reports.page import Curve, colour
from azero.run.tracking import console
from azero.run.tracking.metrics import RunData


class ComparisonSettings(RatingSettings):
    """What runs are compared on."""

    metrics: Texts = Field(default=[], max_length=20)
    """What to plot: strength, or keys of metrics.jsonl. The first one also makes the table. By
    default: strength, the probe and the losses. Games are played only for strength."""
    baseline: str | None = None
    """The group that the others are sooner or later than, by its name in the table.
    By default experiment=baseline, or else the group nearest to the defaults."""
    figure: str | None = None
    """The figure to save when out names a picture, by its name on the page. By default the
    first."""


def compare(
    runs: Sequence[RunData], settings: ComparisonSettings, not_begun: Sequence[Path] = ()
) -> Report:
    """Compare runs. `not_begun` are the folders of a sweep's other jobs."""
    groups = group_runs(runs, not_begun)
    baseline = _named_group(groups, settings.baseline) if settings.baseline else None
    measures = [
        Strength(groups, settings) if name == STRENGTH else Metric(name)
        for name in _needed(_known(runs, settings.metrics), settings.figure)
    ]
    standings = Standings(groups, measures[0], baseline)
    measure = standings.measure
    table = columns(standings)
    order = "lowest" if measure.lower_is_better else "highest"
    name = measure.label if measure.name == STRENGTH else measure.name
    heading = f"{name}, {order} first: the mean of each group's runs (lowest to highest)"
    notes = _notes(groups, measure) + measure.notes
    summed_up = verdict(standings)
    values = {
        "title": "Playing strength" if measure.name == STRENGTH else measure.label,
        "is_strength": measure.name == STRENGTH,
        "heading": heading,
        "header": list(table),
        "rows": list(zip(standings.rows, zip(*table.values(), strict=True), strict=True)),
        "verdict": summed_up,
        "notes": notes,
        "spans": {column: standings.spans[axis] for column, axis in MEANS.items()},
        "groups": groups,
        "colours": {group.name: colour(index) for index, group in enumerate(groups)},
    }
    tables = {
        "": [point for measure in measures for point in _points(groups, measure)],
        "-runs": list(_own_rows(groups)),
        "-table": standings.records(),
    }
    text = ["\n".join([heading, *notes]), _text_table(standings, table), summed_up]
    figures = dict(_charts(standings, groups, measures))
    warnings = _warnings(groups, measures, summed_up)
    return Report("comparison.html", values, figures, tables, "\n\n".join(text), warnings)


def _named_group(groups: Sequence[Group], name: str) -> Group:
    for group in groups:
        if name in (group.name, group.short_name):
            return group
    names = [group.name for group in groups]
    raise InputError(
        f"baseline={clip(name)} is no group.{suggest(name, names)} The groups are {some(names)}."
    )


def _known(runs: Sequence[RunData], metrics: Sequence[str]) -> list[str]:
    known = [STRENGTH, *dict.fromkeys(key for run in runs for key in run.numbers)]
    for metric in metrics:
        if metric not in known:
            raise InputError(
                f"no run has numbers for the metric {clip(metric)}.{suggest(metric, known)} "
                "Choose a key of metrics.jsonl whose values are numbers."
            )
    usual = [key for key in (STRENGTH, *USUAL_METRICS) if key in known]
    return list(dict.fromkeys(metrics)) or usual


def _needed(metrics: Sequence[str], figure: str | None) -> Sequence[str]:
    """Check the name of a single figure before any game is played, as it may need none."""
    needs = {"standings": metrics[0]} | ({"sooner": STRENGTH} if metrics[0] == STRENGTH else {})
    needs |= {_figure_name(metric, axis): metric for metric in metrics for axis in _axes(metric)}
    return [choose_figure(needs, figure)] if figure else metrics


def _axes(metric: str) -> list[str]:
    return [axis for axis in AXES if axis != FLOPS or metric == STRENGTH]


def _figure_name(metric: str, axis: str) -> str:
    return re.sub(r"\W", "-", f"{metric}-{AXES[axis][0].lower()}")


def _charts(
    standings: Standings, groups: Sequence[Group], measures: Sequence[Measure]
) -> Iterator[tuple[str, Chart]]:
    """Yield the figures that have anything to show."""
    notes = _notes(groups, standings.measure)
    if any(row.conditions for row in standings.rows):
        draw = partial(draw_standings, standings, groups, notes)
        yield "standings", Chart("Each run", draw)
    if any(row.sooner for row in standings.rows):
        draw = partial(draw_sooner, standings, groups, notes)
        yield "sooner", Chart("How many times sooner than the baseline", draw)
    for measure in measures:
        notes = _notes(groups, measure)
        for axis in _axes(measure.name):
            drawn = [g for g in groups if any(len(measure.series(r, axis)[0]) for r in g.runs)]
            lacking = [g.short_name for g in groups if g.runs and g not in drawn]
            if drawn:
                caption = f"{measure.label}, by {AXES[axis][0]}"
                more = [f"Not known for {some(lacking)}."] if lacking else []
                draw = partial(draw_curves, groups, measure, axis, notes + more)
                yield _figure_name(measure.name, axis), Chart(caption, draw)


def _text_table(standings: Standings, table: dict[str, list[str]]) -> str:
    """Under a row stand the settings that set it apart, unless its name says them all."""
    lines = console.table(list(table), list(zip(*table.values(), strict=True))).split("\n")
    text = lines[:2]
    for row, line in zip(standings.rows, lines[2:], strict=False):
        text.append(line)
        if not set(row.differences.replace(".name=", "=").split()) <= set(row.group.name.split()):
            indent = " " * 4
            text += textwrap.wrap(
                row.differences, 100, initial_indent=indent, subsequent_indent=indent
            )
    return "\n".join(text)


def _ways(groups: Sequence[Group], measure: Measure) -> dict[str, list[str]]:
    """Name the groups by the conditions of their runs. The commonest come first."""
    ways = {g: list(dict.fromkeys(filter(None, map(measure.conditions, g.runs)))) for g in groups}
    counts = Counter(way for of_group in ways.values() for way in of_group)
    commonest = [way for way, _ in counts.most_common()]
    return {way: [g.short_name for g in groups if way in ways[g]] for way in commonest}


def _notes(groups: Sequence[Group], measure: Measure) -> list[str]:
    """Say what was measured, and name the groups that were measured in another way."""
    ways = list(_ways(groups, measure).items())
    notes = [f"{way}." for way, _ in ways[:1]]
    notes += [f"Not comparable: {some(names)} on {way}." for way, names in ways[1 : 1 + LISTED]]
    if len(ways) > 1 + LISTED:
        notes.append(f"Other groups were measured in {len(ways) - 1 - LISTED} more ways.")
    return notes


def _warnings(groups: Sequence[Group], measures: Sequence[Measure], said: str) -> list[str]:
    """`said` is the verdict, which a warning need not repeat."""
    warnings = []
    for measure in measures:
        warnings += [obstacle for obstacle in measure.obstacles[:LISTED] if obstacle not in said]
        warnings += measure.warnings[:LISTED]
    if len(_ways(groups, measures[0])) > 1:
        warning = f"{measures[0].name} does not measure the same thing in all of these runs."
        if measures[0].name == STRENGTH:
            warning += " To rate runs of one game on the same board, add boards=[BOARD]."
        warnings.append(warning)
    if open_runs := [str(r.folder) for group in groups for r in group.runs if not r.finished]:
        warnings.append(f'unfinished, and so left out of "at the end": {some(open_runs)}.')
    return warnings


def _points(groups: Sequence[Group], measure: Measure) -> Iterator[dict[str, Any]]:
    for axis in _axes(measure.name):
        for group in groups:
            curve = mean_curve([measure.series(run, axis) for run in group.counted])
            names = {"group": group.name, "metric": measure.name, "axis": axis}
            for point in zip(curve.x, curve.y, *(curve.band or (curve.y, curve.y)), strict=True):
                numbers = dict(zip(("x", "mean", "low", "high"), map(float, point), strict=True))
                yield {**names, **numbers, "finished": bool(group.finished)}


def _own_rows(groups: Sequence[Group]) -> Iterator[dict[str, Any]]:
    for group in groups:
        for run in group.runs:
            names = {"group": group.name, "run": str(run.folder), "seed": run.settings.get("seed")}
            yield from (names | row for row in run.rows)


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


def draw_curves(groups: Sequence[Group], measure: Measure, axis: str, notes: list[str]) -> Figure:
    """Draw each group's mean and band. Unfinished runs are dotted."""
    figure, axes = plots.chart(AXES[axis][1], measure.label, width=5.5)
    legend: dict[str, Artist] = {}
    for index, group in enumerate(groups):
        curve = mean_curve([measure.series(run, axis) for run in group.counted])
        if not len(curve.x):
            continue
        step = max(1, len(curve.x) // _MARKS_PER_CURVE)
        dashes = "-" if group.finished else ":"
        style = {"ls": dashes, "lw": 1.4, "markevery": (index % step, step), **plots.style(index)}
        (legend[group.short_name],) = axes.plot(curve.x, curve.y, **style)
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
    filled = [column for column in rows[0].values if any(row.values[column] for row in rows)]
    columns = filled or [END]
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
