"""Check a GPU, and print its figures.

First the tests that need CUDA hold each of its paths against the CPU's answers. Then self-play is
timed on two networks, alone and beside the trainer. Last, azero trains on Connect Four, and its
mistakes are counted along the way. With the bench extra, mctx + pgx does the same.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from azero.arena.exact import Exam
from azero.base.arrays import stream
from azero.base.machine import core_count, cpu_name
from azero.games.catalog import GameConfig, make_games
from azero.games.positions import random_positions
from azero.run.tracking.console import table
from benchmarks.judges import MCTX, PONS, Data
from benchmarks.tables.connect4 import SHARES, SIMULATIONS
from benchmarks.tables.curves import train_in_stages
from benchmarks.workbench import ROOT, CommandFailedError, Workbench

SETUPS = {
    "Connect Four, 3x32": "game=connect4 net.blocks=3",
    "Go 9x9, 6x128": "game=go net.blocks=6 net.channels=128",
}
UNJUDGED = "gate.enabled=false probe.every=0"
LATE_POSITIONS = Data("late.csv")
YARDSTICKS = ROOT.parent / "shared" / "yardsticks"


def rates(bench: Workbench, number: int, keys: str, seconds: float) -> list[str]:
    """Return one row: self-play alone, and then beside the trainer. Both play all their games."""
    bench.run(f"azero bench {keys} seconds={seconds} out=bench.json")
    alone = bench.read("bench.json")
    run = f"budget.minutes={seconds / 20} selfplay.growth=10 summary_games=0 run_dir=rates{number}"
    bench.run(f"azero train {keys} {UNJUDGED} {run}")
    lines = (bench.folder / f"rates{number}/metrics.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    half = rows[len(rows) // 2 - 1] if len(rows) > 1 else {}
    later = rows[len(rows) // 2 :]
    time, evaluations, steps = (
        rows[-1][key] - half.get(key, 0) for key in ("time/seconds", "evaluations", "train/steps")
    )
    inference = sum(row.get("time/inference_seconds", 0) for row in later) / time
    training = sum(row["time/train_seconds"] for row in later) / time
    busy = alone["device_busy_share"]
    return [
        f"{alone['evaluations_per_second']:,.0f}",
        "" if busy is None else f"{busy:.0%}",
        f"{evaluations / time:,.0f}",
        "" if busy is None else f"{inference:.0%}",
        f"{steps * rows[-1]['train/batch_size'] / time:,.0f}",
        f"{training:.0%}",
    ]


def write_late_positions(path: Path, count: int = 1000) -> None:
    """Solve late positions of random games, in which some move is a mistake."""
    (game,) = make_games(GameConfig(name="connect4"), [])
    rng = stream("late positions")
    positions = random_positions(game, rng.integers(22, 30, 10 * count), rng)
    positions = positions[(positions.plies >= 22) & game.tactics(positions.states).open][:count]
    exam = Exam.of(game, positions)
    best = game.survey(positions.states).moves & ~exam.mistakes
    lines = ["position,best_moves"]
    for history, moves in zip(positions.history, best, strict=True):
        played, good = history[history >= 0], np.flatnonzero(moves)
        lines.append(
            ",".join("".join(map(str, 1 + part % game.board.width)) for part in (played, good))
        )
    path.write_text("\n".join(lines) + "\n")


def mistakes(bench: Workbench, device: str, minutes: float) -> str:
    positions, source = PONS, "Pons's positions"
    if PONS.missing(bench.judges):
        positions, source = LATE_POSITIONS, "late positions, which are easier than Pons's"
        write_late_positions(bench.folder / positions.name)
    else:
        bench.link(PONS)
    keys = f"experiment=connect4 budget.minutes={minutes} {UNJUDGED} device={device}"
    rows = []
    for spent, player in train_in_stages(bench, "connect4", keys, SHARES[1:3]):
        rate = bench.mistake_rate(f"{player}:{SIMULATIONS}", positions, f"device={device}")
        rows.append(["azero", f"{spent:.2f}", f"{rate:.1%}"])
    note = ""
    if reason := MCTX.missing([]):
        note = f"\nmctx + pgx was skipped, as {reason}."
    else:
        place = bench.run("python -c 'import jax; print(jax.default_backend())'").strip()
        arguments = f"{minutes} {','.join(map(str, SHARES[1:3]))} {positions.name}"
        curve = json.loads(bench.run(f"python -m benchmarks.programs.mctx_alphazero {arguments}"))
        rival = f"mctx + pgx on {place}"
        rows += [[rival, f"{point['minutes']:.2f}", f"{point['mistakes']:.1%}"] for point in curve]
    title = f"Connect Four with {SIMULATIONS} simulations, in {source}"
    return f"{title}\n\n{table(['program', 'minutes', 'mistakes'], rows)}{note}"


def main() -> int:
    """Return the status of the tests. This process leaves the GPU to those that it starts."""
    parser = argparse.ArgumentParser(prog="check_gpu.py", description=__doc__)
    parser.add_argument("device", nargs="?", default="cuda")
    parser.add_argument("seconds", nargs="?", type=float, default=10, help="of each timing")
    parser.add_argument("minutes", nargs="?", type=float, default=1.5, help="on Connect Four")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Workbench(Path(folder), [YARDSTICKS])
        bench.run(f"azero bench device={given.device} workers=1 seconds=0.1")  # or it says why not
        tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "cuda"], cwd=ROOT)
        rows = [
            [setup, *rates(bench, number, f"{keys} device={given.device}", given.seconds)]
            for number, (setup, keys) in enumerate(SETUPS.items())
        ]
        header = ["a second", "evaluations", "GPU busy", "while training", "GPU busy with them"]
        print(f"\n{given.device}, with {core_count()} cores of {cpu_name()}\n")
        print(table([*header, "samples", "trainer busy"], rows), end="\n\n", flush=True)
        print(f"\n{mistakes(bench, given.device, given.minutes)}")
    print(f"\nThe tests {'FAILED' if tests.returncode else 'passed, or were skipped'}.")
    return tests.returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandFailedError as error:
        sys.exit(str(error))
