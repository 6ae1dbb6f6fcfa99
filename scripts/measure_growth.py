"""Measure a run's memory and disk at iterations 20 and 200, with the replay window full (Linux)."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

MARKS = (20, 200)
SETTINGS = [
    "boards=[4x4k3]",
    "replay.capacity=10000",
    "budget.iterations=201",
    "wandb.mode=offline",
]


def resident_megabytes(pid: int) -> float:
    """Add up a process and all that it started."""
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return int(found[1] if found else 0) / 1000 + sum(
        map(resident_megabytes, map(int, children.split()))
    )


def megabytes(folder: Path, *patterns: str) -> float:
    """Add up the files that match."""
    files = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return sum(path.stat().st_size for path in files) / 1e6


def main() -> None:
    """Train, and print a line at each mark."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        command = [sys.executable, "-m", "azero", "train", *SETTINGS, f"run_dir={run}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                if line.startswith("iteration") and int(line.split()[1]) in MARKS:
                    print(
                        f"iteration {line.split()[1]}:",
                        f"memory {resident_megabytes(process.pid):.0f} MB,",
                        f"replay {megabytes(run, 'replay/*.npz'):.2f} MB,",
                        f"weights and state {megabytes(run, '**/*.safetensors'):.2f} MB,",
                        f"logs {megabytes(run, 'metrics.jsonl', 'wandb/**/*'):.2f} MB",
                    )
        sys.exit(process.returncode)


if __name__ == "__main__":
    main()
