"""How busy a training run keeps the cores: `SECONDS OVERRIDE ...`.

It starts `azero train`, and watches it for SECONDS from its first stored iteration on.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from azero.base.machine import core_count


def last_row(folder: Path) -> dict[str, Any] | None:
    path = folder / "metrics.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return json.loads(lines[-1]) if lines else None


def cpu_seconds(run: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in [run, *run.children(recursive=True)])


def watch(run: psutil.Process, folder: Path, seconds: float) -> dict[str, float]:
    while not (first := last_row(folder)):
        if run.status() == psutil.STATUS_ZOMBIE:
            sys.exit("the run has failed")
        time.sleep(0.1)
    cpu_before, began = cpu_seconds(run), time.perf_counter()
    time.sleep(seconds)
    busy = (cpu_seconds(run) - cpu_before) / (time.perf_counter() - began) / core_count()
    last = last_row(folder) or first
    gains = {key: last[key] - first[key] for key in ("replay/samples", "time/seconds")}
    return {"busy": busy, "positions_per_second": gains["replay/samples"] / gains["time/seconds"]}


def main(seconds: str, *overrides: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "azero", "train", *overrides, f"run_dir={folder}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            try:
                print(json.dumps(watch(psutil.Process(run.pid), Path(folder), float(seconds))))
            finally:
                run.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
