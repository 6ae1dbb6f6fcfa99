"""Several runs on one page: grouped by the settings that differ, and ranked."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from azero.base.errors import InputError, clip, suggest
from azero.base.settings import Texts
from azero.run.comparison import charts
from azero.run.comparison.groups import Group, group_runs
from azero.run.comparison.measures import AXES, FLOPS, STRENGTH, USUAL_METRICS, Measure, Metric
from azero.run.comparison.rating.settings import RatingSettings
from azero.run.comparison.rating.strength import Strength
from azero.run.comparison.report import Chart, Report, choose_figure
from azero.run.comparison.standings import MEANS, Standings
from azero.run.comparison.verdict import LISTED, columns, some, verdict
from azero.run.tracking import console
from azero.run.tracking.palette import colour
from azero.run.tracking.run_data import RunData


class ComparisonSettings(RatingSettings):
    """What runs are compared on."""

    metrics: Texts = Field(default=[], max_length=20)
    """strength, or keys of metrics.jsonl, to plot. The first also makes the table.
    Empty: strength, the probe and the losses. Only strength needs games."""
    baseline: str | None = None
    """The group that the others are sooner or later than, by its name in the table.
    By default experiment=baseline, or else the group nearest to the defaults."""
    figure: str | None = None
    """Which figure an out that names one gets, by the name on the page. By default the first."""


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
    measure, table = standings.measure, columns(standings)
    order = "lowest" if measure.lower_is_better else "highest"
    name = measure.label if measure.name == STRENGTH else measure.name
    heading = f"{name}, {order} first: the mean of each group's runs (lowest to highest)"
    notes, summed_up = _notes(groups, measure) + measure.notes, verdict(standings)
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
        "": [point for own in measures for point in _points(groups, own)],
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
        draw = partial(charts.draw_standings, standings, groups, notes)
        yield "standings", Chart("Each run", draw)
    if any(row.sooner for row in standings.rows):
        draw = partial(charts.draw_sooner, standings, groups, notes)
        yield "sooner", Chart("How many times sooner than the baseline", draw)
    for measure in measures:
        notes = _notes(groups, measure)
        for axis in _axes(measure.name):
            drawn = [g for g in groups if any(len(measure.series(r, axis)[0]) for r in g.runs)]
            lacking = [g.short_name for g in groups if g.runs and g not in drawn]
            if drawn:
                caption = f"{measure.label}, by {AXES[axis][0]}"
                more = [f"Not known for {some(lacking)}."] if lacking else []
                draw = partial(charts.draw_curves, groups, measure, axis, notes + more)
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
    counts = Counter(way for own in ways.values() for way in own)
    return {
        way: [g.short_name for g in groups if way in ways[g]] for way, _ in counts.most_common()
    }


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
        warnings += [own for own in measure.obstacles[:LISTED] if own not in said]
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
            curve = charts.mean_curve([measure.series(run, axis) for run in group.counted])
            names = {"group": group.name, "metric": measure.name, "axis": axis}
            for point in zip(curve.x, curve.y, *(curve.band or (curve.y, curve.y)), strict=True):
                numbers = dict(zip(("x", "mean", "low", "high"), map(float, point), strict=True))
                yield {**names, **numbers, "finished": bool(group.finished)}


def _own_rows(groups: Sequence[Group]) -> Iterator[dict[str, Any]]:
    for group in groups:
        for run in group.runs:
            names = {"group": group.name, "run": str(run.folder), "seed": run.settings.get("seed")}
            yield from (names | row for row in run.rows)
