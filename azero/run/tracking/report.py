"""`report.html`: one run on one page that opens offline."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure

from azero.base.files import write_atomically
from azero.run.tracking import plots, wording
from azero.run.tracking.page import render
from azero.run.tracking.run_data import RunData
from azero.run.tracking.summary import Summary

NAME = "report.html"


def write_report(folder: Path) -> None:
    """Write the page from the folder's files. A run that has not ended has no summary yet."""
    run, summary = RunData.read(folder), Summary.load(folder)
    page = render(
        "run.html",
        name=folder.resolve().name,
        settings=run.settings,
        last=run.rows[-1] if run.rows else None,
        summary=summary,
        conditions=wording.conditions,
        probe_search=_last(run, "probe/search"),
        gate_search=_last(run, "gate/search"),
        learning=list(_learning(run)),
        strength=list(_strength(run)),
        decisions=[row for row in run.rows if "gate/reason" in row][-200:],
        openings=[(o.board, plots.heat_map(o)) for o in summary.openings] if summary else [],
        games=[asdict(game) for game in summary.games] if summary else [],
        labels={o.board: [o.columns, o.rows] for o in summary.openings} if summary else {},
    )
    write_atomically(folder / NAME, page)


def _last(run: RunData, key: str) -> object:
    return next((row[key] for row in reversed(run.rows) if key in row), None)


def _learning(run: RunData) -> Iterator[tuple[str, Figure]]:
    losses = {key[5:]: key for key in run.keys("loss/") if key != "loss/total"}
    seats = {"first wins": "first_wins", "draw": "draws", "second wins": "second_wins"}
    yield from _chart(run, "Losses", losses, "loss")
    yield from _chart(
        run, "Mistakes without search", {"": "exam/mistake_rate"}, "share of positions"
    )
    yield from _chart(run, "Policy entropy", {"": "train/policy_entropy"}, "nats")
    for group in dict.fromkeys(key.rpartition("/")[0] for key in run.keys("metric/")):
        own = {key.removeprefix(f"{group}/"): key for key in run.keys(f"{group}/")}
        if group != "metric":  # such as metric/value_error/1 and metric/value_error/2
            yield from _chart(run, group.partition("/")[2].replace("_", " ").capitalize(), own, "")
    yield from _chart(run, "Game length", {"": "selfplay/game_length"}, "moves")
    results = {name: f"selfplay/{key}" for name, key in seats.items()}
    yield from _chart(run, "Results by seat", results, "share of games", (0, 1))
    returns = {key.rpartition("/")[2]: key for key in run.keys("selfplay/return/")}
    yield from _chart(run, "Returns in self-play", returns, "mean return")
    yield from _chart(run, "Throughput", {"": "time/moves_per_second"}, "moves per second")


def _strength(run: RunData) -> Iterator[tuple[str, Figure]]:
    elos = {key[4:]: key for key in run.keys("elo/")}
    yield from _chart(run, "Elo above the probe's opponents", elos, "Elo")
    yield from _chart(run, "Mean return", {"": "probe/return"}, "mean return")
    for board in run.settings.get("boards", []):
        prefix = f"probe/{board}/"
        scores = {f"against {key.removeprefix(prefix)}": key for key in run.keys(prefix)}
        yield from _chart(run, f"Score on {board}", scores, "score", (0, 1))


def _chart(
    run: RunData,
    title: str,
    keys: Mapping[str, str],
    unit: str,
    y_range: tuple[float, float] | None = None,
) -> Iterator[tuple[str, Figure]]:
    """Yield a titled figure, unless the run has none of these metrics."""
    lines = {name: plots.Curve(*run.series(key)) for name, key in keys.items()}
    lines = {name: curve for name, curve in lines.items() if len(curve.x)}
    if lines:
        only = f": {next(iter(lines))}" if len(lines) == 1 and next(iter(lines)) else ""
        yield title + only, plots.curves(lines, "iteration", unit, y_range)
