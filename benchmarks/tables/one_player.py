"""Problems for one player: two of Gymnasium's environments, and the two tutorials' games."""

import json
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import STABLE_BASELINES
from benchmarks.markdown import table
from benchmarks.workbench import ROOT, Workbench

SEEDS = (0, 1, 2)
ENVIRONMENTS = {"CartPole-v1": (5, 475), "Acrobot-v1": (10, -100)}
"""The minutes of each, and the mean return that Gymnasium counts as solved."""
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


def mean_returns(bench: Workbench, players: Sequence[str], settings: str) -> list[float]:
    return [match["returns"][0]["mean"] for match in matches(bench, players, settings)]


def muzero(name: str, bench: Workbench) -> dict[str, Any]:
    minutes, solved = ENVIRONMENTS[name]
    runs = train(
        bench, f"{name}_", f"learner=muzero game=gymnasium:{name} budget.minutes={minutes}"
    )
    return {
        "returns": mean_returns(bench, runs, "games=200"),
        "seconds": [seconds_to_reach(bench, run, solved) for run in runs],
    }


def seconds_to_reach(bench: Workbench, run: str, solved: float) -> float | None:
    """Return the time of the first kept checkpoint that gets there without search."""
    lines = (bench.folder / run / "metrics.jsonl").read_text("utf-8").splitlines()
    seconds = {row["iteration"]: row["time/seconds"] for row in map(json.loads, lines)}
    files = sorted((bench.folder / run / "checkpoints").glob("*.safetensors"))
    players = [f"{run}/checkpoints/{file.name}:0" for file in files]
    returns = mean_returns(bench, players, "games=200")
    reached = (seconds[int(f.stem)] for f, got in zip(files, returns, strict=True) if got >= solved)
    return next(reached, None)


def ppo(bench: Workbench) -> dict[str, list[float | None]]:
    times = {}
    for name, (minutes, _) in ENVIRONMENTS.items():
        program = f"python -m benchmarks.programs.ppo_times {name}"
        printed = at_once(bench, [f"{program} {seed} {minutes}" for seed in SEEDS])
        times[name] = [json.loads(text) for text in printed]
    return times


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


def _each(numbers: Sequence[float | None], form: str) -> str:
    return ", ".join("never" if number is None else f"{number:{form}}" for number in numbers)


def _environments(figures: Figures) -> str:
    rows = []
    for name, (minutes, solved) in ENVIRONMENTS.items():
        times = figures[name]["seconds"], figures["ppo"][name]
        ends = f"{minutes} minutes", _each(figures[name]["returns"], ".1f")
        rows.append([f"`{name}`", str(solved), *ends, *(_each(own, ".0f") for own in times)])
    header = ["environment", "solved at", "MuZero's budget", "its mean return"]
    return table([*header, "its seconds to solve", "PPO's seconds to solve"], rows)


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
        "environments": _environments(figures),
        "salesman": _tours(figures["salesman"]),
        "table": _tiles(figures["tiles"]),
    }


ONE_PLAYER = Benchmark(
    "one_player",
    "MuZero and PPO in two environments, the travelling salesman, and 2048",
    [
        *(Row(name, partial(muzero, name), [STABLE_BASELINES]) for name in ENVIRONMENTS),
        Row("ppo", ppo, [STABLE_BASELINES]),
        Row("salesman", salesman),
        Row("tiles", tiles),
    ],
    texts,
)
