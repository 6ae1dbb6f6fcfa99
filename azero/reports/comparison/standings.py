"""The table of a comparison: groups in order of merit, and the sentences that sum it up."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.settings import spelled
from azero.reports.comparison.groups import Group
from azero.reports.comparison.leads import MOST_SEEDS, Lead, Leads, Luck, Points, Sooner, sooner
from azero.reports.comparison.measures import AXES, EVALUATIONS, STRENGTH, TIME, Measure
from azero.run.tracking.metrics import RunData
from azero.run.tracking.wording import list_names

END = "at the end"
MEANS = {"mean over time": TIME, "mean over evaluations": EVALUATIONS}
"""Each rewards learning early. It covers the span of its axis that the runs share."""
FIRST = "first"
TIE = "tie"
BEHIND = "behind"
TOO_FEW_SEEDS = "too few seeds"


@dataclass(eq=False)
class Standing:
    """One group's results."""

    group: Group
    conditions: str
    """How it was measured. Empty if it was not."""
    ended: list[RunData]
    """Its finished runs that were measured."""
    values: dict[str, list[float]]
    """By column: the figure of each run that counts there."""
    learned: str
    word: str = ""
    """How it compares with the first group under its conditions."""
    lead: Lead | None = None
    """That of the first group over it."""
    baseline: "Standing | None" = None
    sooner: dict[str, Sooner] = field(default_factory=dict)
    """By axis."""

    @property
    def by_seed(self) -> Array:
        """The end of each different seed. A seed that was run twice is no new evidence."""
        ends = defaultdict(list)
        for run, end in zip(self.ended, self.values[END], strict=True):
            ends[spelled(run.settings.get("seed"))].append(end)
        return np.array([np.mean(end) for end in ends.values()])

    def mean(self, column: str = END) -> float:
        """Return the mean over its runs, or NaN if none counts."""
        figures = self.by_seed if column == END else self.values[column]
        return float(np.mean(figures)) if len(figures) else np.nan

    @property
    def differences(self) -> str:
        """Its settings that are not the baseline's. The baseline has all that differ anywhere."""
        theirs = self.baseline.group.settings if self.baseline and self.baseline is not self else {}
        settings = self.group.settings
        differing = [key for key in settings if theirs.get(key) != settings[key]]
        return " ".join(f"{key}={settings[key]}" for key in differing)


class Standings:
    """The groups' results on one measure. Only groups with equal conditions are ranked together."""

    def __init__(self, groups: Sequence[Group], measure: Measure, baseline: Group | None) -> None:
        self.measure = measure
        runs = [run for group in groups for run in group.runs if measure.conditions(run)]
        finished = [run for run in runs if run.finished]
        self.spans = {axis: self._shared_span(finished or runs, axis) for axis in MEANS.values()}
        rows = [self._standing(group) for group in groups]
        ways = Counter(row.conditions for row in rows if row.values[END])
        self.rankings: list[list[Standing]] = []
        """For each way of measuring, the groups that have a result. The commonest comes first."""
        for conditions, _ in ways.most_common():
            rivals = [row for row in rows if row.values[END] and row.conditions == conditions]
            self._compare_with_baseline(rivals, baseline)
            self.rankings.append(self._ranked(rivals))
        self.without_result = [row for row in rows if not row.values[END]]
        for row in self.without_result:
            unmeasured = "not rated" if measure.name == STRENGTH else "not measured"
            row.word = "no result yet" if row.conditions or not row.group.runs else unmeasured
        self.rows = [row for ranking in [*self.rankings, self.without_result] for row in ranking]

    def records(self) -> list[dict[str, Any]]:
        """Return the table as rows for a CSV file."""
        return [self._record(row) for row in self.rows]

    def _ranked(self, rivals: Sequence[Standing]) -> list[Standing]:
        sign = -1 if self.measure.lower_is_better else 1
        first, *others = ranked = sorted(rivals, key=lambda row: -sign * row.mean())
        first.word = FIRST if others or not self.rankings else "not comparable"
        leads = Leads([sign * row.by_seed for row in ranked])
        for index, row in enumerate(others, 1):
            covariance = self.measure.covariance([*first.ended, *row.ended])
            row.lead = leads.of(0, index, Luck.of(covariance, len(first.ended)))
            if row.lead is None:
                row.word = TOO_FEW_SEEDS
            else:
                row.word = BEHIND if row.lead.is_clear else TIE
        return ranked

    def _compare_with_baseline(self, rivals: Sequence[Standing], named: Group | None) -> None:
        """Unless it is named, the baseline is the experiment of that name, or the plainest."""

        def unlike_a_baseline(row: Standing) -> tuple[bool, bool, int, bool]:
            experiment = row.ended[0].settings.get("experiment")
            group = row.group
            return group is not named, experiment != "baseline", group.changes, row.learned == "no"

        baseline = min(rivals, key=unlike_a_baseline)
        for row in rivals if len(rivals) > 1 else []:
            row.baseline = baseline
            if self.measure.name != STRENGTH or baseline.learned == "no" or row is baseline:
                continue
            for axis in AXES:
                ours, theirs = self._curves(row.ended, axis), self._curves(baseline.ended, axis)
                if ours and theirs and (factor := sooner(ours, theirs)):
                    row.sooner[axis] = factor

    def _curves(self, runs: Sequence[RunData], axis: str) -> list[Points]:
        curves = [self.measure.series(run, axis) for run in runs]
        return [(x, y) for x, y in curves if x.any()]

    def _standing(self, group: Group) -> Standing:
        ways = dict.fromkeys(filter(None, map(self.measure.conditions, group.runs)))
        ended = [run for run in group.finished if self.measure.conditions(run)]
        values = {END: [float(self.measure.series(run, "iteration")[1][-1]) for run in ended]}
        for column, axis in MEANS.items():
            span = self.spans[axis]
            curves = self._curves(group.counted, axis)
            values[column] = [_mean(x, y, *span) for x, y in curves if span and _covers(x, *span)]
        learned = _learned([self.measure.learned(run) for run in group.counted])
        return Standing(group, " or ".join(ways), ended, values, learned)

    def _shared_span(self, runs: Sequence[RunData], axis: str) -> tuple[float, float] | None:
        """Return the latest first measurement and the earliest last one, if in that order."""
        measured = [x for x, _ in self._curves(runs, axis)]
        if not measured:
            return None
        start, end = max(x[0] for x in measured), min(x[-1] for x in measured)
        return (float(start), float(end)) if start <= end else None

    def _record(self, row: Standing) -> dict[str, Any]:
        group, lead = row.group, row.lead
        record: dict[str, Any] = {"group": group.name, "metric": self.measure.name}
        record |= {"runs": len(group.runs), "finished": len(group.finished)}
        record["seeds"] = len(row.by_seed)
        for column, runs in row.values.items():
            figures = (row.mean(column), min(runs), max(runs)) if runs else (None, None, None)
            keys = (column.replace(" ", "_") + end for end in ("", "_low", "_high"))
            record |= zip(keys, figures, strict=True)
        record |= {"standing": row.word, "conditions": row.conditions}
        record["behind_by"] = lead.size if lead else None
        record["behind_by_low"] = lead.size - lead.margin if lead else None
        record["behind_by_high"] = lead.size + lead.margin if lead else None
        record["learned"] = row.learned
        record["baseline"] = row.baseline.group.name if row.baseline else None
        for axis, (word, _) in AXES.items():
            factor = row.sooner.get(axis)
            record[f"sooner_by_{word.lower()}"] = factor.group if factor else None
        record["not_begun"] = group.not_begun
        record["settings"] = " ".join(f"{key}={value}" for key, value in group.settings.items())
        return record


def _learned(answers: Sequence[bool | None]) -> str:
    known = [answer for answer in answers if answer is not None]
    if not known:
        return "unknown"
    if all(known) or not any(known):
        return "yes" if known[0] else "no"
    return f"{sum(known)} of {len(known)}"


def _covers(x: Array, start: float, end: float) -> bool:
    return bool(x[0] <= start and end <= x[-1])


def _mean(x: Array, y: Array, start: float, end: float) -> float:
    """Return the mean height of the line through the points, from `start` to `end`."""
    corners = np.concatenate([[start], x[(start < x) & (x < end)], [end]])
    heights = np.interp(corners, x, y)
    return float(np.trapezoid(heights, corners) / (end - start) if end > start else heights[0])


LISTED = 3
"""A sentence names at most so many groups."""


def columns(standings: Standings) -> dict[str, list[str]]:
    """Return the cells under each heading."""
    measure, rows = standings.measure, standings.rows
    table = {"group": [row.group.name for row in rows], "runs": [_runs(row) for row in rows]}
    for column in [END] if measure.name == STRENGTH else [END, *MEANS]:
        table[column] = [_range(measure, row, column) for row in rows]
    table["behind the first by"] = [_interval(measure, row.lead) for row in rows]
    table["learned"] = [row.learned for row in rows]
    if measure.name == STRENGTH:
        table["sooner"] = [
            "baseline" if row.baseline is row else str(row.sooner.get(TIME, "-")) for row in rows
        ]
    return table | {"standing": [row.word for row in rows]}


def verdict(standings: Standings) -> str:
    """Sum the table up."""
    measure, rankings = standings.measure, standings.rankings
    if measure.obstacles and not rankings:
        return f"No winner is named, as the runs cannot be played: {measure.obstacles[0]}"
    if len(standings.rows) == 1:
        return "No setting that changes a result differs here, so there is nothing to rank."
    if not rankings:
        return "No run has finished, so nothing is ranked yet."
    contests = [ranking for ranking in rankings if len(ranking) > 1]
    reservation = _reservation(standings)
    sentences = [_contest(measure, ranking, not reservation) for ranking in contests[:LISTED]]
    if not contests:
        sentences = [f"No other group has a result that compares with {rankings[0][0].group.name}."]
    if reservation:
        sentences.append(reservation)
    if measure.name != STRENGTH:
        sentences.append(f"This ranks {measure.name}, which does not show who plays best.")
    return " ".join(sentences)


def some(names: Sequence[str]) -> str:
    return list_names(names, LISTED)


def _reservation(standings: Standings) -> str:
    """Say why the table is not the last word, if it is not."""
    if obstacles := standings.measure.obstacles:
        return f"No winner is named, as not all runs can be played: {obstacles[0]}"
    groups = [row.group for row in standings.rows]
    left = sum(group.not_begun + len(group.runs) - len(group.finished) for group in groups)
    if left:
        return f"No winner is named yet, as {left} run{' is' if left == 1 else 's are'} unfinished."
    return ""


def _contest(measure: Measure, ranking: Sequence[Standing], final: bool) -> str:
    first, *others = ranking
    nearest = next((row for row in others if row.word != BEHIND), others[0])
    one = first.group.name
    other = nearest.group.name
    lead = nearest.lead
    if lead is None:
        size = measure.spelled(abs(first.mean() - nearest.mean())) + measure.unit
        return (
            f"{one} is {size} ahead of {other}, but that may be luck. To tell, each needs two "
            "finished seeds, and better three or more."
        )
    size = measure.spelled(lead.size) + measure.unit
    low, high = (measure.spelled(lead.size + side * lead.margin) for side in (-1, 1))
    by = f"by {size} (95% interval: {low} to {high})"
    if nearest.word == TIE:
        tied = some([row.group.name for row in others if row.word == TIE])
        evidence = f"It is ahead of {other} {by}, which may be luck."
        return f"{one} ties with {tied}. {evidence} {_to_settle(measure, lead)}"
    if not final or measure.name != STRENGTH:
        return f"{one} leads {other} {by}."
    sentence = f"{one} wins: it leads {other} {by}."
    if first.learned == "no":
        return f"{sentence} But it did not learn: it is no stronger than at its start."
    if first.baseline and (factor := first.sooner.get(TIME)) and factor.group > 1:
        baseline = first.baseline.group.name
        sentence += f" It reaches the final strength of {baseline} {factor.group:.1f} times sooner."
    return sentence


def _to_settle(measure: Measure, lead: Lead) -> str:
    if lead.seeds_to_settle:
        advice = f"If that lead is real, about {lead.seeds_to_settle} seeds of each would show it."
    else:
        advice = f"So small a lead would take over {MOST_SEEDS} seeds of each to show."
    if measure.games and lead.mostly_luck:
        advice += f" Much of the interval comes from the games, so add games={4 * measure.games}."
    return advice


def _runs(row: Standing) -> str:
    counted = len(row.ended) or len(row.group.finished)
    seeds = f" ({len(row.by_seed)} seeds)" if len(row.by_seed) < len(row.ended) else ""
    others = {
        "left out": len(row.group.finished) - counted,
        "unfinished": len(row.group.runs) - len(row.group.finished),
        "not begun": row.group.not_begun,
    }
    return " + ".join([f"{counted}{seeds}", *(f"{n} {how}" for how, n in others.items() if n)])


def _range(measure: Measure, row: Standing, column: str) -> str:
    figures = row.values[column]
    if len(figures) < 2:
        return measure.spelled(figures[0]) if figures else "-"
    mean_and_range = row.mean(column), min(figures), max(figures)
    return "{} ({} to {})".format(*map(measure.spelled, mean_and_range))


def _interval(measure: Measure, lead: Lead | None) -> str:
    return f"{measure.spelled(lead.size)} +/- {measure.spelled(lead.margin)}" if lead else "-"
