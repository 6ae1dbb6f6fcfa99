"""How long the first command takes: `azero train`, until it plays tic-tac-toe perfectly."""

import math
import shutil
import time

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import table
from benchmarks.workbench import Workbench

SEEDS = (0, 1, 2)


def timed_run(bench: Workbench, seed: int) -> dict[str, float]:
    """Time the whole command. Then let the arena examine its network in every position."""
    shutil.rmtree(bench.folder / "run", ignore_errors=True)
    cache = str(bench.folder / "cache")
    began = time.perf_counter()
    command = f"azero train seed={seed} wandb.mode=offline run_dir=run"
    bench.run(command, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache)
    seconds = time.perf_counter() - began
    verdict = bench.arena(["run:0", "random"], "games=2")["verdicts"][0]
    return {"seconds": seconds, "mistakes": round(verdict["mistake_rate"] * verdict["positions"])}


def runs(bench: Workbench) -> list[dict[str, float]]:
    """The first run finds nothing compiled, and the others use what it has compiled."""
    shutil.rmtree(bench.folder / "cache", ignore_errors=True)
    return [timed_run(bench, seed) for seed in (SEEDS[0], *SEEDS)]


def texts(figures: Figures) -> dict[str, str]:
    timed = figures["runs"]
    header = ["run", "the first start", *(f"seed {seed}" for seed in SEEDS)]
    seconds = ["seconds", *(f"{run['seconds']:.0f}" for run in timed)]
    mistakes = ["mistakes", *(str(run["mistakes"]) for run in timed)]
    slowest = max(run["seconds"] for run in timed[1:])
    return {"table": table(header, [seconds, mistakes]), "seconds": str(math.ceil(slowest))}


TICTACTOE = Benchmark(
    "tictactoe", "the time to perfect play in tic-tac-toe", [Row("runs", runs)], texts
)
