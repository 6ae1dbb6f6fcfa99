"""Several runs on one page: grouped by the settings that differ, with bands over seeds."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from azero.base.errors import InputError, clip, suggest
from azero.run.comparison import charts
from azero.run.comparison.conditions import by_conditions, conditions
from azero.run.comparison.groups import Group, group_runs
from azero.run.comparison.report import Chart, Report
from azero.run.comparison.standings import COLUMNS, MEANS, Standing, Standings
from azero.run.tracking import console, plots
from azero.run.tracking.run_data import RunData

_AXES = {
    "time/seconds": ("time", "Wall time (seconds)"),
    "evaluations": ("evaluations", "Network evaluations"),
}
_LABELS = {
    "probe/score": "Score against the probe's opponents",
    "probe/elo": "Elo above the probe's opponents",
    "exam/mistake_rate": "Mistakes without search",
    "loss/policy": "Policy loss",
    "loss/value": "Value loss",
}
_HEADER = ("group", "runs", *COLUMNS, "standing")
_LISTED = 3
"""A note names at most so many groups, and so many different conditions."""


def compare(runs: Sequence[RunData], metrics: Sequence[str]) -> Report:
    """Compare runs on some metrics, or on the usual ones. The first metric makes the table."""
    groups, metrics = group_runs(runs), _known(runs, metrics)
    standings = Standings(groups, metrics[0])
    figures = {"standings": Chart("Each run", partial(_draw_standings, standings, groups))}
    for metric in metrics:
        for axis, (word, _) in _AXES.items():
            name = re.sub(r"\W", "-", f"{metric}-{word}")
            caption = f"{_LABELS.get(metric, metric)}, by {word}"
            figures[name] = Chart(caption, partial(_draw_curves, groups, metric, axis))
    order = "lowest" if standings.lower_is_better else "highest"
    heading = f"{metrics[0]}, {order} first: the mean of each group's runs (lowest to highest)"
    cells = [_cells(standings, row) for row in standings.rows]
    notes, warnings = _notes(groups, metrics[0]), _warnings(groups, metrics)
    values = {
        "title": _LABELS.get(metrics[0], metrics[0]),
        "heading": heading,
        "header": _HEADER,
        "rows": cells,
        "verdict": standings.verdict(),
        "notes": notes,
        "spans": {column: standings.spans[axis] for column, axis in MEANS.items()},
        "groups": groups,
        "colours": {group.name: plots.colour(index) for index, group in enumerate(groups)},
    }
    tables = {
        "": [point for metric in metrics for point in _points(groups, metric)],
        "-runs": list(_own_rows(groups)),
        "-table": standings.records(),
    }
    parts = ["\n".join([heading, *notes]), console.table(_HEADER, cells), standings.verdict()]
    return Report("comparison.html", values, figures, tables, "\n\n".join(parts), warnings)


def _known(runs: Sequence[RunData], metrics: Sequence[str]) -> list[str]:
    known = list(dict.fromkeys(key for run in runs for key in run.numbers))
    for metric in metrics:
        if metric not in known:
            raise InputError(
                f"no run has numbers for the metric {clip(metric)}.{suggest(metric, known)} "
                "metrics.jsonl has their names."
            )
    return list(dict.fromkeys(metrics)) or [key for key in _LABELS if key in known] or known[:1]


def _cells(standings: Standings, row: Standing) -> list[str]:
    finished, others = len(row.group.finished), len(row.group.runs) - len(row.group.finished)
    runs = f"{finished} + {others} unfinished" if others else str(finished)
    return [row.group.name, runs, *map(row.cell, COLUMNS), standings.gap(row)]


def _notes(groups: Sequence[Group], metric: str) -> list[str]:
    """Say what was measured, and name the groups that were measured in another way."""
    (usual, _), *others = by_conditions(groups, metric).items()
    notes = [f"{usual}."]
    for way, alike in others[:_LISTED]:
        notes.append(f"Not comparable: {_some([group.short_name for group in alike])} on {way}.")
    if len(others) > _LISTED:
        notes.append(f"Other groups were measured in {len(others) - _LISTED} more ways.")
    return notes


def _warnings(groups: Sequence[Group], metrics: Sequence[str]) -> list[str]:
    warnings = []
    ways = {m: {conditions(run, m) for g in groups for run in g.measuring(m)} for m in metrics}
    if unequal := [metric for metric in metrics if len(ways[metric]) > 1]:
        warnings.append(
            f"these runs differ in game, boards, or the probe's opponents, simulations or aids, so "
            f"{unequal[0]} does not measure the same thing in all. One arena can rate them alike."
        )
    if open_runs := [str(r.folder) for group in groups for r in group.runs if not r.finished]:
        warnings.append(f'unfinished, and so left out of "at the end": {_some(open_runs)}.')
    return warnings


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _draw_standings(standings: Standings, groups: Sequence[Group]) -> Figure:
    metric = standings.metric
    figure = charts.draw_standings(standings, groups, _LABELS.get(metric, metric))
    plots.add_note(figure, _notes(groups, metric))
    return figure


def _draw_curves(groups: Sequence[Group], metric: str, axis: str) -> Figure:
    figure = charts.draw_curves(groups, metric, axis, (_AXES[axis][1], _LABELS.get(metric, metric)))
    plots.add_note(figure, _notes(groups, metric))
    return figure


def _points(groups: Sequence[Group], metric: str) -> Iterator[dict[str, Any]]:
    for axis in _AXES:
        for group in groups:
            curve = charts.mean_curve(group.counted, metric, axis)
            names = {"group": group.name, "metric": metric, "axis": axis}
            for point in zip(curve.x, curve.y, *(curve.band or (curve.y, curve.y)), strict=True):
                numbers = dict(zip(("x", "mean", "low", "high"), map(float, point), strict=True))
                yield {**names, **numbers, "finished": bool(group.finished)}


def _own_rows(groups: Sequence[Group]) -> Iterator[dict[str, Any]]:
    for group in groups:
        for run in group.runs:
            names = {"group": group.name, "run": str(run.folder), "seed": run.settings.get("seed")}
            yield from (names | row for row in run.rows)
