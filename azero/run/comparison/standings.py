"""The table of a comparison: groups in order of merit, and whether the first really leads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.run.comparison.conditions import by_conditions
from azero.run.comparison.groups import Group, spell
from azero.run.tracking.run_data import RunData

END = "at the end"
MEANS = {"mean over time": "time/seconds", "mean over evaluations": "evaluations"}
"""Each rewards learning early. It covers the span of its axis that the runs share."""
COLUMNS = (END, *MEANS)
_LOWER_IS_BETTER = re.compile(r"^loss/|_loss$|mistake|error|false_|seconds$")


@dataclass(frozen=True)
class Standing:
    """One group's results."""

    group: Group
    conditions: str
    """How it measured the metric. Empty if it did not."""
    values: dict[str, list[float]]
    """By column: the figure of each run that counts there."""
    seeds: int
    """The different seeds among its finished runs."""

    def mean(self, column: str = END) -> float:
        """Return the mean over its runs, or NaN if none counts."""
        return float(np.mean(self.values[column])) if self.values[column] else np.nan

    def cell(self, column: str) -> str:
        """Spell the mean, the lowest run and the highest."""
        own = self.values[column]
        return f"{self.mean(column):.3f} ({min(own):.3f} to {max(own):.3f})" if own else "-"


class Standings:
    """The groups' results on one metric, best first. Those measured unusually come last."""

    def __init__(self, groups: Sequence[Group], metric: str) -> None:
        self.metric, self.lower_is_better = metric, bool(_LOWER_IS_BETTER.search(metric))
        runs = [run for group in groups for run in group.measuring(metric)]
        finished = [run for run in runs if run.finished]
        self.spans = {axis: _shared_span(finished or runs, metric, axis) for axis in MEANS.values()}
        ways = by_conditions(groups, metric)
        way_of = {group.name: way for way, alike in ways.items() for group in alike}
        place = {way: index for index, way in enumerate([*ways, ""])}
        rows = [self._standing(group, way_of.get(group.name, "")) for group in groups]
        self.rows = sorted(
            rows, key=lambda row: (not row.values[END], place[row.conditions], self._order(row))
        )

    def gap(self, row: Standing) -> str:
        """Say whether the first group's lead over `row` exceeds the spread over their seeds."""
        first = self.rows[0]
        if not row.values[END]:
            return "no result yet" if row.conditions else "not measured"
        if row is first:
            return "first"
        if row.conditions != first.conditions:
            return "not comparable"
        lead, spread = _lead_and_spread(first, row)
        if lead <= spread + 1e-9:
            return "tie"
        return "behind" if min(first.seeds, row.seeds) > 1 else "too few seeds"

    def verdict(self) -> str:
        """Sum the table up in a sentence."""
        first = self.rows[0]
        if len(self.rows) == 1:
            return "No setting that changes a result differs here, so there is nothing to rank."
        if not first.values[END]:
            return "No run has finished, so nothing is ranked yet."
        rivals = [r for r in self.rows[1:] if r.values[END] and r.conditions == first.conditions]
        if not rivals:
            return f"No other group has a result that compares with {first.group.name}."
        second = next((row for row in rivals if self.gap(row) == "tie"), rivals[0])
        (lead, spread), one, other = _lead_and_spread(first, second), first.group, second.group
        return {
            "tie": f"{one.name} and {other.name} tie at the end: the lead of {lead:.3f} does not "
            f"exceed the spread over seeds, {spread:.3f}.",
            "behind": f"{one.name} leads at the end: its lead of {lead:.3f} over {other.name} "
            f"exceeds the spread over seeds, {spread:.3f}.",
            "too few seeds": f"{one.name} is {lead:.3f} ahead of {other.name} at the end. To tell "
            "that from the spread over seeds, each needs two finished seeds or more.",
        }[self.gap(second)]

    def records(self) -> list[dict[str, Any]]:
        """Return the table as rows for a CSV file."""
        return [self._record(row) for row in self.rows]

    def _record(self, row: Standing) -> dict[str, Any]:
        group = row.group
        record: dict[str, Any] = {"group": group.name, "metric": self.metric}
        record |= {"runs": len(group.runs), "finished": len(group.finished), "seeds": row.seeds}
        for column, own in row.values.items():
            figures = (row.mean(column), min(own), max(own)) if own else (None, None, None)
            keys = (column.replace(" ", "_") + end for end in ("", "_low", "_high"))
            record |= zip(keys, figures, strict=True)
        return record | {"standing": self.gap(row), "conditions": row.conditions}

    def _standing(self, group: Group, conditions: str) -> Standing:
        ended = [run for run in group.measuring(self.metric) if run.finished]
        values = {END: [float(run.series(self.metric)[1][-1]) for run in ended]}
        for column, axis in MEANS.items():
            span, curves = self.spans[axis], [r.series(self.metric, axis) for r in group.counted]
            values[column] = [_mean(x, y, *span) for x, y in curves if span and _covers(x, *span)]
        seeds = {spell(run.settings.get("seed")) for run in ended}
        return Standing(group, conditions, values, len(seeds))

    def _order(self, row: Standing) -> list[float]:
        means = np.array([row.mean(column) for column in (END, *reversed(MEANS))])
        return np.nan_to_num(means if self.lower_is_better else -means, nan=np.inf).tolist()


def _lead_and_spread(first: Standing, other: Standing) -> tuple[float, float]:
    """The spread is the wider of the two groups' ranges, from the lowest run to the highest."""
    spread = max(float(np.ptp(row.values[END])) for row in (first, other))
    return abs(first.mean() - other.mean()), spread


def _shared_span(runs: Sequence[RunData], metric: str, axis: str) -> tuple[float, float] | None:
    """Return the latest first measurement and the earliest last one, if they are in that order."""
    measured = [x for run in runs if (x := run.series(metric, axis)[0]).any()]
    if not measured:
        return None
    start, end = max(x[0] for x in measured), min(x[-1] for x in measured)
    return (float(start), float(end)) if start <= end else None


def _covers(x: Array, start: float, end: float) -> bool:
    return bool(x.any() and x[0] <= start and end <= x[-1])


def _mean(x: Array, y: Array, start: float, end: float) -> float:
    """Return the mean height of the line through the points, from `start` to `end`."""
    corners = np.concatenate([[start], x[(start < x) & (x < end)], [end]])
    heights = np.interp(corners, x, y)
    return float(np.trapezoid(heights, corners) / (end - start) if end > start else heights[0])
