"""Check a GPU, and print its figures: `python scripts/check_gpu.py [DEVICE [SECONDS]]`.

It runs the tests that need CUDA, and then times self-play and training on two networks. With the
`bench` extra, mctx + pgx plays the first of them on the device that JAX finds. Each timing takes
SECONDS.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from azero.base.errors import AzeroError
from azero.base.machine import core_count, cpu_name
from azero.inference.device import resolve_device
from azero.run.tracking.console import table

ROOT = Path(__file__).resolve().parent.parent
BATCH = 128
SETUPS = {
    "Connect Four, 3x32, 32 simulations": (
        "game=connect4 net.blocks=3 net.channels=32 search.simulations=32 search.candidates=7"
    ),
    "Go 9x9, 6x128, 16 simulations": "game=go boards=[9x9] net.blocks=6 net.channels=128",
}


def azero(folder: Path, *arguments: str) -> None:
    print("azero", *arguments, flush=True)
    environment = os.environ | {"WANDB_MODE": "disabled"}
    command = [sys.executable, "-m", "azero", *arguments]
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)


def figures(folder: Path, keys: list[str], seconds: float) -> list[str]:
    """Return one row: self-play alone, and then the trainer beside it."""
    azero(folder, "bench", *keys, f"seconds={seconds}", "out=bench.json")
    bench = json.loads((folder / "bench.json").read_text())
    run = f"budget.minutes={seconds / 60} trainer.batch_size={BATCH} run_dir=run"
    azero(folder, "train", *keys, *run.split(), "gate=off", "probe.every=0", "summary_games=0")
    rows = list(map(json.loads, (folder / "run" / "metrics.jsonl").read_text().splitlines()))
    trained = BATCH * rows[-1]["train/steps"] / sum(row["time/train_seconds"] for row in rows)
    rates = bench["moves_per_second"], bench["evaluations_per_second"], trained
    busy = bench["device_busy_share"]
    return [*(f"{rate:,.0f}" for rate in rates), "" if busy is None else f"{busy:.0%}"]


def mctx_row(seconds: float) -> list[str]:
    """Return the row of mctx + pgx, which keeps its trees on the device."""
    program = (
        "import jax, benchmarks.programs.mctx_selfplay as rival\n"
        "print(rival.moves_per_second({}), jax.default_backend())"
    )
    command = [sys.executable, "-c", program.format(seconds)]
    rate, place = subprocess.check_output(command, cwd=ROOT, text=True).split()
    return [f"the first, by mctx + pgx on {place}, 256 games", f"{float(rate):,.0f}", "", "", ""]


def main(name: str = "cuda", seconds: str = "30") -> int:
    """Return the status of the tests."""
    device = resolve_device(name)
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "cuda"], cwd=ROOT)
    rows = []
    for setup, keys in SETUPS.items():
        with tempfile.TemporaryDirectory() as folder:
            given = [*keys.split(), f"device={device}"]
            rows.append([setup, *figures(Path(folder), given, float(seconds))])
    if find_spec("mctx"):
        rows.append(mctx_row(float(seconds)))
    header = ["a second", "moves", "evaluations", "samples trained on", "busy in self-play"]
    print(f"\n{device}, with {core_count()} cores of {cpu_name()}\n\n{table(header, rows)}")
    print(f"\nThe tests {'FAILED' if tests.returncode else 'passed, or were skipped'}.")
    return tests.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except AzeroError as error:
        sys.exit(str(error))
