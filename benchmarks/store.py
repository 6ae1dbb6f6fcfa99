"""The stored results: a JSON file for each benchmark, whose rows name their commit and CPU."""

import hashlib
import json
import subprocess
from datetime import date
from typing import Any

from azero.base.files import write_atomically
from azero.base.machine import core_count, cpu_name
from benchmarks.workbench import ROOT

RESULTS = ROOT / "benchmarks" / "results"
_PRODUCT = ("azero", "conf", "checkpoints")
_SUFFIXES = (".py", ".yaml", ".safetensors")


def load(name: str) -> dict[str, Any]:
    """Return a benchmark's stored rows, by name."""
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def save(name: str, rows: dict[str, Any]) -> None:
    write_atomically(RESULTS / f"{name}.json", json.dumps(rows, indent=1) + "\n")


def conditions() -> dict[str, Any]:
    """Return the code and the machine that a row would be measured on now."""
    commit = _git("rev-parse", "--short=7", "HEAD") or "unknown"
    if _git("status", "--porcelain", "--", *_PRODUCT):
        commit += " with changes"
    return {"commit": commit, "cpu": cpu_name(), "cores": core_count(), "date": str(date.today())}


def fingerprint() -> str:
    """Return a name that changes with azero's code, settings and networks, and with the machine."""
    digest = hashlib.sha256(f"{cpu_name()} {core_count()}".encode())
    for folder in _PRODUCT:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in _SUFFIXES:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    return done.stdout.strip()
