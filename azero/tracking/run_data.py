"""Read what a run folder holds, for reports."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.settings import flatten
from azero.tracking.metrics import NAME, Row, read_rows

_MAX_CONFIG_BYTES = 100_000


@dataclass(frozen=True)
class RunData:
    """A run's settings, by dotted key, and its rows of metrics."""

    folder: Path
    settings: dict[str, Any]
    rows: list[Row]

    @classmethod
    def read(cls, folder: Path) -> "RunData":
        """Read a run, finished or not."""
        path = folder / "config.yaml"
        try:
            text = path.read_bytes()[:_MAX_CONFIG_BYTES]
            # azero writes no aliases, and nested ones can blow a tiny file up to gigabytes.
            aliased = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))
            settings = None if aliased else yaml.safe_load(text)
        except (OSError, yaml.YAMLError, RecursionError):
            settings = None
        if not isinstance(settings, dict):
            raise InputError(
                f"{path} is missing or damaged. `azero train run_dir={folder}` writes it again."
            )
        return cls(folder, flatten(settings), read_rows(folder))

    def keys(self, prefix: str) -> list[str]:
        """Return the metrics whose names start with `prefix`, in order of appearance."""
        return list(dict.fromkeys(k for row in self.rows for k in row if k.startswith(prefix)))

    def series(self, key: str, against: str = "iteration") -> tuple[Array, Array]:
        """Return `against` and `key`, from the rows that have a number for both."""
        points = [(row.get(against), row.get(key)) for row in self.rows]
        known = [
            p for p in points if all(isinstance(v, int | float) and math.isfinite(v) for v in p)
        ]
        x, y = np.array(known, float).reshape(-1, 2).T
        return x, y


def find_runs(folder: Path) -> list[Path]:
    """Return `folder` if it is a run, else the runs up to two levels below it."""
    if (folder / NAME).is_file():
        return [folder]
    return sorted(path.parent for depth in ("*", "*/*") for path in folder.glob(f"{depth}/{NAME}"))
