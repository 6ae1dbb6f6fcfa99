"""Problems for one player: the games of the two tutorials."""

import json
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import table
from benchmarks.workbench import ROOT, Workbench

SEEDS = (0, 1, 2)
SALESMAN = "game=salesman.Salesman"
TILES = "game=tiles.Tiles"
TILES_SETTINGS = (
    "selfplay.games=256 trainer.batch_size=512 search.simulations=4 selfplay.td_lambda=0.8"
)
PERFECT_TILES = 5468.49
TILES_SIMULATIONS = (0, 64)


def at_once(bench: Workbench, commands: Sequence[str]) -> list[str]:
    with ThreadPoolExecutor(len(commands)) as threads:
        return list(threads.map(bench.run, commands))


def train(bench: Workbench, name: str, settings: str) -> list[str]:
    """Train all seeds at once, and return their folders."""
    folders = [f"{name}{seed}" for seed in SEEDS]
    commands = [f"azero train {settings} seed={seed} run_dir={name}{seed}" for seed in SEEDS]
    at_once(bench, commands)
    return folders


def matches(bench: Workbench, players: Sequence[str], settings: str) -> list[Any]:
    """Let each player play alone. The arena needs an opponent, and `random` costs least."""
    return bench.arena(players, f"against=random seed=1 {settings}")["matches"]


def salesman(bench: Workbench) -> dict[str, Any]:
    runs = train(bench, "salesman", f"{SALESMAN} budget.minutes=20")
    shutil.copy(ROOT / "docs/examples/solve_tours.py", bench.folder)
    (bench.folder / "tours.csv").write_text(bench.run("python solve_tours.py 200 1"), "utf-8")
    figures = json.loads(bench.run("python -m benchmarks.programs.tour_baselines tours.csv"))
    for simulations in (0, 64):
        players = [f"{run}:{simulations}" for run in runs]
        played = matches(bench, players, f"{SALESMAN} instances=tours.csv")
        figures[str(simulations)] = [match["gaps"][0]["mean"] for match in played]
    return figures


def tiles(bench: Workbench) -> dict[str, Any]:
    runs = train(bench, "tiles", f"{TILES} budget.minutes=20 {TILES_SETTINGS}")
    figures = {}
    for simulations in TILES_SIMULATIONS:
        players = [f"{run}:{simulations}" for run in runs]
        played = matches(bench, players, f"{TILES} games=1000")
        figures[str(simulations)] = [match["returns"][0] for match in played]
    return figures


def _each(numbers: Sequence[float], form: str) -> str:
    return ", ".join(f"{number:{form}}" for number in numbers)


def _tours(gaps: Figures) -> str:
    rows = [
        ["nearest neighbour", f"{gaps['nearest']:.2%}"],
        ["nearest neighbour, and then 2-opt", f"{gaps['two_opt']:.2%}"],
        ["azero without search", _each(gaps["0"], ".2%")],
        ["azero with 64 simulations", _each(gaps["64"], ".2%")],
    ]
    return table(["method", "mean gap"], rows)


def _tiles(returns: Figures) -> str:
    rows = []
    for simulations in map(str, TILES_SIMULATIONS):
        means = [own["mean"] for own in returns[simulations]]
        reach = max(own["high"] - own["mean"] for own in returns[simulations])
        shares = [mean / PERFECT_TILES for mean in means]
        rows.append([simulations, _each(means, ".0f"), f"±{reach:.0f}", _each(shares, ".1%")])
    return table(["simulations", "mean points", "95% interval", "of perfect play"], rows)


def texts(figures: Figures) -> dict[str, str]:
    return {
        "salesman": _tours(figures["salesman"]),
        "table": _tiles(figures["tiles"]),
    }


ONE_PLAYER = Benchmark(
    "one_player",
    "the travelling salesman, and 2048 on 3x3",
    [
        Row("salesman", salesman),
        Row("tiles", tiles),
    ],
    texts,
)
