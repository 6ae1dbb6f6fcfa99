"""A run's `report.html`: one page that opens offline, and is written again as the run goes on."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from azero.base.arrays import Array
from azero.base.files import write_atomically
from azero.config.settings import RunSettings
from azero.games.game import Game
from azero.reports.page import Curve, Line, LineChart, Pace, colour, render
from azero.reports.selfplay_games import closing_games, recent_games
from azero.run.folder import PAGE
from azero.run.tracking import wording
from azero.run.tracking.metrics import Row, RunData, read_rows
from azero.run.tracking.summary import Summary

_SHARE = 0.01
"""Of a run's time, at most so much goes to its page."""
_MOST_DECISIONS = 200


class RunPage:
    """Follows one start of a run."""

    def __init__(self, folder: Path, config: RunSettings, budget: str, games: list[Game]) -> None:
        self._folder = folder
        self._settings = config.flat()
        self._budget = budget
        self._games = games
        self._rows, self._pace = read_rows(folder), Pace(_SHARE)

    def show_start(self, spent: float) -> None:
        """Write the page of a run that is about to train."""
        self._write("training", spent)

    def show_iteration(self, row: Row, spent: float) -> None:
        """Add an iteration. The first and the last are written at once, and others when due."""
        self._rows.append(row)
        if self._pace.due or spent >= 1:
            with self._pace.charged():
                self._write("training", spent)

    def show_stop(self, spent: float) -> None:
        """Write the page of a run that was stopped before its end."""
        self._rows = read_rows(self._folder)
        self._write("stopped", spent)

    def show_end(self, summary: Summary) -> None:
        self._rows = read_rows(self._folder)
        self._write("finished", 1, summary)

    def pictures(self, summary: Summary) -> Iterator[tuple[str, Array]]:
        """Yield each board's first move and a final position, by name, as pixels."""
        from azero.reports import plots

        openings = {opening.board: opening for opening in summary.openings}
        for board, opening in openings.items():
            yield f"opening/{board}", plots.pixels(plots.heat_map(opening))
        for board, game in {game.board: game for game in summary.games}.items():
            yield f"game/{board}", plots.pixels(plots.final_board(game, openings[board]))

    def _write(self, status: str, spent: float, summary: Summary | None = None) -> None:
        run = RunData(self._folder, self._settings, self._rows)
        finished = run.rows[-1]["iteration"] if run.rows else 0
        games = recent_games(self._folder, self._games, finished)
        games += closing_games(summary) if summary else []
        page = render(
            "run.html",
            name=self._folder.resolve().name,
            settings=run.settings,
            status=status,
            budget=self._budget,
            spent=min(1, spent),
            last=run.rows[-1] if run.rows else None,
            summary=summary,
            conditions=wording.conditions,
            probe_search=run.last_row_with("probe/search").get("probe/search"),
            gate_search=run.last_row_with("gate/search").get("gate/search"),
            learning=list(_learning(run)),
            strength=list(_strength(run)),
            decisions=[row for row in run.rows if "gate/reason" in row][-_MOST_DECISIONS:],
            games=[asdict(game) for game in games],
        )
        write_atomically(self._folder / PAGE, page)


def strength_curve(run: RunData, axis: str = "iteration") -> tuple[str, Curve] | None:
    """Return what a run's own strength curve shows, and the curve with its band."""
    key = "strength/return" if "strength/return" in run.numbers else "strength/elo"
    x, y = run.series(key, axis)
    if not len(x):
        return None
    low, high = (run.series(key + end, axis)[1] for end in ("_low", "_high"))
    if key == "strength/return":
        return "Mean return", Curve(x, y, (low, high) if len(low) == len(high) == len(x) else None)
    if zero := run.last_row_with(key).get("strength/zero"):
        return f"Elo above itself in iteration {zero}", Curve(x, y, (low, high))
    x, y, low, high = (np.insert(values, 0, 0) for values in (x, y, low, high))
    return "Elo above its start", Curve(x, y, (low, high))


def _learning(run: RunData) -> Iterator[LineChart]:
    losses = {key[5:]: key for key in run.keys("loss/") if key != "loss/total"}
    seats = {"first wins": "first_wins", "draw": "draws", "second wins": "second_wins"}
    yield from _chart(run, "Losses", losses, "loss")
    mistakes = {"": "exam/mistake_rate"}
    yield from _chart(run, "Mistakes without search", mistakes, "share of positions")
    yield from _chart(run, "Policy entropy", {"": "train/policy_entropy"}, "nats")
    for group in dict.fromkeys(key.rpartition("/")[0] for key in run.keys("metric/")):
        keys = {key.removeprefix(f"{group}/"): key for key in run.keys(f"{group}/")}
        if group != "metric":  # such as metric/value_error/1 and metric/value_error/2
            yield from _chart(run, group.partition("/")[2].replace("_", " ").capitalize(), keys, "")
    yield from _chart(run, "Game length", {"": "selfplay/game_length"}, "moves")
    results = {name: f"selfplay/{key}" for name, key in seats.items()}
    yield from _chart(run, "Results by seat", results, "share of games", (0, 1))
    returns = {key.rpartition("/")[2]: key for key in run.keys("selfplay/return/")}
    yield from _chart(run, "Returns in self-play", returns, "mean return")
    yield from _chart(run, "Throughput", {"": "time/moves_per_second"}, "moves per second")


def _strength(run: RunData) -> Iterator[LineChart]:
    if strength := strength_curve(run):
        title, curve = strength
        unit = "Elo" if title.startswith("Elo") else "return"
        yield LineChart(title, [Line("", colour(0), curve)], "iteration", unit)
    if "strength/return" not in run.numbers:
        yield from _chart(run, "Mean return", {"": "probe/return"}, "return")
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
) -> Iterator[LineChart]:
    """Yield a chart, unless the run has none of these metrics."""
    curves = {name: Curve(*run.series(key)) for name, key in keys.items() if key in run.numbers}
    lines = [Line(name, colour(index), curves[name]) for index, name in enumerate(curves)]
    if lines:
        only = f": {lines[0].name}" if len(lines) == 1 and lines[0].name else ""
        yield LineChart(title + only, lines, "iteration", unit, y_range)
