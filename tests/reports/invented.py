"""Runs that were never trained."""

import csv
import json
from pathlib import Path

import yaml

from azero.base.settings import unflatten


def invent(folder, scores, settings=(), start=0, **more):
    """Write a run with a budget of three iterations, ten seconds and 100 evaluations apart."""
    Path(folder).mkdir(parents=True)
    given = {"seed": 0, "run_dir": folder, "budget.iterations": 3, **dict(settings)}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(unflatten(given)))
    rows = [
        {"iteration": i + 1, "time/seconds": start + 10 * i, "evaluations": 100 * i, **more}
        | {"probe/score": score, "loss/value": score}
        for i, score in enumerate(scores)
    ]
    Path(folder, "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def csv_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))
