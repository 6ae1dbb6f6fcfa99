"""Go and five in a row: the score against an outside program, as a run goes on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from azero.games.go.formats import COLUMNS
from azero.reports import plots
from benchmarks import judges
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import score, table, tally
from benchmarks.tables.curves import Stage, train_in_stages
from benchmarks.workbench import Workbench

SIMULATIONS = 400
GAMES_ON_THE_WAY = 30
GAMES_AT_THE_END = 100
GO_OPENINGS = "'boards=[9x9]' openings=go-openings.txt"
GO_MATCH = f"{GO_OPENINGS} search.leaves=8"


def write_go_openings(bench: Workbench) -> None:
    """Write every opening of two stones that keep off the two outer lines of 9x9."""
    points = [f"{column}{row}" for column, row in product(COLUMNS[2:7], range(3, 8))]
    lines = [f"{black} {white}\n" for black, white in permutations(points, 2)]
    (bench.folder / "go-openings.txt").write_text("".join(lines))


@dataclass(frozen=True)
class Challenge:
    """A run, and the outside program that its checkpoints meet."""

    name: str
    title: str
    training: str
    shares: Sequence[float]
    judge: judges.Judge
    opponent: str
    match: str

    def benchmark(self) -> Benchmark:
        rows = [
            Row("training", self.train, [self.judge]),
            Row("on_the_way", self.on_the_way, [self.judge]),
            Row("at_the_end", self.at_the_end, [self.judge]),
        ]
        return Benchmark(self.name, self.title, rows, self.texts, {self.name: self.draw})

    def train(self, bench: Workbench) -> dict[str, float]:
        self._stages(bench)
        return {"peak_gigabytes": bench.peak_bytes / 1e9}

    def on_the_way(self, bench: Workbench) -> list[dict[str, Any]]:
        return [self._play(bench, stage, GAMES_ON_THE_WAY) for stage in self._stages(bench)[:-1]]

    def at_the_end(self, bench: Workbench) -> dict[str, Any]:
        return self._play(bench, self._stages(bench)[-1], GAMES_AT_THE_END)

    def _stages(self, bench: Workbench) -> list[Stage]:
        return train_in_stages(bench, "run", self.training, self.shares)

    def _play(self, bench: Workbench, stage: Stage, games: int) -> dict[str, Any]:
        if self.match == GO_MATCH:
            write_go_openings(bench)
        player = f"{stage.player}:{SIMULATIONS}"
        result = bench.match(player, self.opponent, f"{self.match} games={games}")
        return {"minutes": stage.minutes} | result

    def texts(self, figures: Figures) -> dict[str, str]:
        last = figures["at_the_end"]
        memory = f"{figures['training']['peak_gigabytes']:.1f} GB"
        row = [f"{last['minutes']:.0f}", tally(last), score(last), memory]
        header = ["minutes, with the last gate", "won/drawn/lost", "score", "peak memory"]
        counts = {key: str(last[key]) for key in ("wins", "losses")}
        return {"table": table(header, [row])} | counts

    def draw(self, figures: Figures) -> Figure:
        points = [*figures["on_the_way"], figures["at_the_end"]]
        minutes = [point["minutes"] for point in points]
        scores = np.array([point["score"] for point in points])
        intervals = np.array([point["score_interval"] for point in points])
        figure, axes = plots.chart("Minutes of training", "Score", width=5)
        axes.errorbar(minutes, scores, abs(intervals.T - scores), lw=1.4, **plots.style(0))
        axes.axhline(0.5, color="#888888", linestyle="--", linewidth=0.8)
        axes.set_ylim(-0.02, 1.02)
        axes.set_xlim(left=0)
        plots.add_note(figure, [f"{self.title}. Bars are 95% intervals."])
        return figure


GO = Challenge(
    name="go",
    title="9x9 Go against GNU Go at level 10",
    training="game=go budget.minutes=5",
    shares=(0.3, 0.6),
    judge=judges.GNU_GO,
    opponent=judges.GNU_GO_PLAYER,
    match=GO_MATCH,
).benchmark()

GOMOKU = Challenge(
    name="gomoku",
    title="Five in a row on 8x8 against AlphaZero_Gomoku",
    training="experiment=gomoku8 budget.minutes=2",
    shares=(0.125, 0.4),
    judge=judges.ALPHAZERO_GOMOKU,
    opponent=judges.ALPHAZERO_GOMOKU_PLAYER,
    match="'boards=[8x8k5]' openings=balanced engine.grace_seconds=60",
).benchmark()
