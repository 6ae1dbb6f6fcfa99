"""Time self-play beside mctx + pgx: `python scripts/compare_speed.py [SECONDS [ROUNDS]]`.

It needs the `bench` extra, Linux and two cores. Both play Connect Four with a 3x32 tower, 32
Gumbel simulations and 256 games at once, each pinned to the same core. The contestants take turns,
so that a slow minute of the machine hits them all, and the medians are printed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from azero.base.machine import cpu_name
from azero.run.tracking.console import table

SAME = (
    "experiment=connect4 net.blocks=3 net.channels=32 search.simulations=32 search.candidates=7 "
    "selfplay.games=256 selfplay.jobs=2 device=cpu"
)
PLAIN = "search.cache=false search.forced_moves=false selfplay.evaluator=onnx"


def pinned(cores: list[int], *arguments: str) -> str:
    """Run Python on some cores only, and return what it prints."""
    command = ["taskset", "--cpu-list", ",".join(map(str, cores)), sys.executable, *arguments]
    return subprocess.check_output(command, env=os.environ | {"JAX_PLATFORMS": "cpu"}, text=True)


def azero(cores: list[int], seconds: float, overrides: str = "") -> float:
    """Return azero's moves per second, with one worker on each of `cores`."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "bench.json"
        own = f"{SAME} {overrides} workers={len(cores)} seconds={seconds}".split()
        pinned(cores, "-m", "azero", "bench", *own, f"out={out}")
        return json.loads(out.read_text())["moves_per_second"]


def main(seconds: float = 10, rounds: float = 3) -> None:
    """Print each contestant's rate, and its ratio to the one that it is compared with."""
    if not find_spec("mctx"):
        sys.exit('This needs the bench extra: pip install ".[bench]"')
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        sys.exit("This needs Linux and two cores, as it pins each process to its own.")
    two = sorted(os.sched_getaffinity(0))[:2]
    one, peer = two[:1], str(Path(__file__).with_name("mctx_selfplay.py"))
    side_by_side = ThreadPoolExecutor(2).map
    contestants: dict[str, Callable[[], float]] = {
        "mctx + pgx": lambda: float(pinned(one, peer, str(seconds))),
        "azero": lambda: azero(one, seconds),
        "azero in fp32, no cache, no forced moves": lambda: azero(one, seconds, PLAIN),
        "two separate processes": lambda: sum(side_by_side(lambda c: azero([c], seconds), two)),
        "two workers": lambda: azero(two, seconds),
    }
    runs = [[measure() for measure in contestants.values()] for _ in range(int(rounds))]
    rows = []
    for index, name in enumerate(contestants):
        ratios = [run[index] / run[0 if index < 3 else 3] for run in runs]
        rate, spread = [run[index] for run in runs], f"{min(ratios):.2f} to {max(ratios):.2f}"
        rows.append(
            (name, f"{statistics.median(rate):,.0f}", f"{statistics.median(ratios):.2f}", spread)
        )
    print(table([cpu_name(), "moves per second", "ratio", "its range"], rows))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
