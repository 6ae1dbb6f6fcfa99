"""Several runs on one page: grouped by the settings that differ, with bands over seeds."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from azero.base.errors import InputError, clip, suggest
from azero.base.files import write_atomically, write_csv
from azero.tracking import plots
from azero.tracking.page import render
from azero.tracking.run_data import RunData

AXES = {"time/seconds": "wall time (seconds)", "evaluations": "network evaluations"}
_INCIDENTAL = ("seed", "run_dir", "wandb", "checkpoints", "summary_games")
"""Settings that do not set a run apart."""
_TITLES = {
    "probe/score": "Score against the probe's opponents",
    "probe/elo": "Elo above the probe's opponents",
    "exam/mistake_rate": "Mistakes without search",
    "loss/policy": "Policy loss",
    "loss/value": "Value loss",
}


@dataclass(frozen=True)
class Standing:
    """One group's result on the leading metric. Spreads are the lowest and the highest run."""

    group: str
    runs: int
    final: tuple[float, float, float]
    """The mean, the lowest and the highest of the runs' last values."""
    average: dict[str, tuple[float, float, float]]
    """By axis: the same for the mean over the span that all runs cover. It rewards speed."""

    def cells(self) -> list[str]:
        """Return the row of a table."""
        spreads = [self.final, *self.average.values()]
        return [
            self.group,
            str(self.runs),
            *("{:.3f} ({:.3f} to {:.3f})".format(*s) for s in spreads),
        ]


HEADER = ("group", "runs", "at the end", "mean over time", "mean over evaluations")


class Comparison:
    """Runs, and the metrics to compare them on. The first metric leads."""

    def __init__(self, runs: Sequence[RunData], metrics: Sequence[str]) -> None:
        self.runs = runs
        known = list(
            dict.fromkeys(k for run in runs for k in run.keys("") if len(run.series(k)[0]))
        )
        for metric in metrics:
            if metric not in known:
                raise InputError(
                    f"no run has the metric {clip(metric)}.{suggest(metric, known)} "
                    "metrics.jsonl has their names."
                )
        self.metrics = list(metrics) or [key for key in _TITLES if key in known] or known[:1]
        keys = dict.fromkeys(
            key for run in runs for key in run.settings if key.split(".")[0] not in _INCIDENTAL
        )
        differing = [k for k in keys if len({_text(run.settings.get(k)) for run in runs}) > 1]
        self.groups: dict[str, list[RunData]] = defaultdict(list)
        for run in runs:
            self.groups[_label(run, runs, differing)].append(run)

    def standings(self) -> list[Standing]:
        """Return each group's result on the leading metric."""
        metric, standings = self.metrics[0], []
        having = [run for run in self.runs if all(len(run.series(metric, x)[0]) for x in AXES)]
        for name, members in self.groups.items():
            if runs := [run for run in members if run in having]:
                averages = {}
                for axis in AXES:
                    end = min(run.series(metric, axis)[0][-1] for run in having)
                    grid = np.linspace(0, end, 200)
                    means = [np.interp(grid, *run.series(metric, axis)).mean() for run in runs]
                    averages[axis] = _spread(means)
                final = _spread([run.series(metric)[1][-1] for run in runs])
                standings.append(Standing(name, len(runs), final, averages))
        return standings

    def write(self, page: Path, curves: Path, rows: Path) -> None:
        """Write the page, the numbers of its curves, and every run's own rows."""
        charts, numbers = [], list[dict[str, Any]]()
        for metric in self.metrics:
            for axis, label in AXES.items():
                lines = {
                    name: _mean_curve(runs, metric, axis) for name, runs in self.groups.items()
                }
                short = all(len(name) <= 40 for name in lines) and len(lines) <= 6
                figure = plots.curves(lines, label, metric, legend=short)
                charts.append((f"{_TITLES.get(metric, metric)}, by {label.split(' (')[0]}", figure))
                numbers += _numbers(metric, axis, lines)
        probes = {_text([v for k, v in r.settings.items() if _shapes_probe(k)]) for r in self.runs}
        html = render(
            "comparison.html",
            groups=[(n, plots.colour(i), runs) for i, (n, runs) in enumerate(self.groups.items())],
            title=_TITLES.get(self.metrics[0], self.metrics[0]),
            header=HEADER,
            standings=[standing.cells() for standing in self.standings()],
            charts=charts,
            same_probe=len(probes) == 1,
        )
        write_atomically(page, html)
        write_csv(curves, numbers)
        labelled = ((name, run) for name, runs in self.groups.items() for run in runs)
        write_csv(
            rows,
            [
                {"group": name, "run": str(run.folder), "seed": run.settings.get("seed"), **row}
                for name, run in labelled
                for row in run.rows
            ],
        )


def _shapes_probe(key: str) -> bool:
    return key == "boards" or (key.startswith(("probe.", "game.")) and key != "probe.every")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")


def _label(run: RunData, runs: Sequence[RunData], differing: Sequence[str]) -> str:
    """Name a run's group. A setting that merely follows from the experiment is left out."""
    keys = list(differing)
    if "experiment" in keys:
        experiment = run.settings.get("experiment")
        peers = [other for other in runs if other.settings.get("experiment") == experiment]
        varies = {k for k in keys if len({_text(peer.settings.get(k)) for peer in peers}) > 1}
        keys = [key for key in keys if key == "experiment" or key in varies]
    return (
        " ".join(f"{k.removesuffix('.name')}={_text(run.settings.get(k))}" for k in keys) or "all"
    )


def _spread(values: Sequence[float]) -> tuple[float, float, float]:
    return float(np.mean(values)), float(min(values)), float(max(values))


def _mean_curve(runs: Sequence[RunData], metric: str, axis: str) -> plots.Curve:
    """Average the runs over the span that they all cover. The band is their range."""
    series = [points for run in runs if len((points := run.series(metric, axis))[0])]
    if len(series) <= 1:
        return plots.Curve(*(series[0] if series else (np.empty(0), np.empty(0))))
    end = min(x[-1] for x, _ in series)
    start = min(end, max(x[0] for x, _ in series))
    grid = np.linspace(start, end, 1 if start == end else 60)
    values = np.array([np.interp(grid, x, y) for x, y in series])
    return plots.Curve(grid, values.mean(axis=0), (values.min(axis=0), values.max(axis=0)))


def _numbers(metric: str, axis: str, lines: dict[str, plots.Curve]) -> Iterator[dict[str, Any]]:
    for group, curve in lines.items():
        for point in zip(curve.x, curve.y, *(curve.band or (curve.y, curve.y)), strict=True):
            values = dict(zip(("x", "mean", "low", "high"), map(float, point), strict=True))
            yield {"group": group, "metric": metric, "axis": axis, **values}
