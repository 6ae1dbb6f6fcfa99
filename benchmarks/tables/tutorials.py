"""The results that the tutorials show. Their commands are those of the tutorials."""

import re
import tempfile
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from azero.reports.scaling import scaling
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.workbench import Workbench

FIRST_EXPERIMENT_COMMANDS = (
    "azero train -m experiment=gomoku6 net.features=true,false seed=0,1,2 "
    "budget.evaluations=100000 run_dir=runs/hints",
    "azero report runs/hints baseline=net.features=false",
)
SCALING_COMMANDS = (
    "azero train -m game=connect4 net.channels=8,16,32 budget.minutes=1.5 checkpoints.keep=5 "
    "gate=off probe.every=0 summary_games=0 run_dir=runs/widths",
    "azero arena 'players=[runs/widths]' ladder=true 'simulations=[0,4,16,64]' recipe=alphazero "
    "anchor=minimax:4 games=60 opening_plies=4 out=runs/ratings",
)


def printed_report(bench: Workbench) -> str:
    train, report = FIRST_EXPERIMENT_COMMANDS
    bench.run(train)
    return bench.run(report)


def verdict_texts(figures: Figures) -> dict[str, str]:
    (verdict,) = re.findall(r"(?m)^net\.features=\w+ (?:wins|ties).*", figures["report"])
    sentences = verdict.replace(". ", ".\n")
    return {"verdict": f"```text\n{sentences}\n```"}


def ratings(bench: Workbench) -> list[str]:
    for command in SCALING_COMMANDS:
        bench.run(command)
    return (bench.folder / "runs/ratings/ratings.csv").read_text("utf-8-sig").splitlines()


def draw(chart: str, figures: Figures) -> Figure:
    """Draw a figure as `azero report` does."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        path.write_text("\n".join(figures["ratings"]), "utf-8")
        return scaling(path).charts[chart].draw()


FIRST_EXPERIMENT = Benchmark(
    "first_experiment",
    "the verdict in the first tutorial",
    [Row("report", printed_report)],
    verdict_texts,
)
SCALING = Benchmark(
    "scaling",
    "the two figures of the scaling study",
    [Row("ratings", ratings)],
    lambda figures: {},
    {f"scaling-{chart}": partial(draw, chart) for chart in ("compute", "simulations")},
)
