"""Write `metrics.jsonl`, and read it back with the rest of a run's folder."""

import itertools
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.files import write_atomically, writing
from azero.base.settings import flatten, noted_keys
from azero.base.shell import command, override, path_text
from azero.learners.kind import learner_kinds
from azero.run.tracking.summary import NAME as SUMMARY

NAME = "metrics.jsonl"
Row = dict[str, Any]


def read_rows(folder: Path) -> list[Row]:
    """Return a run's rows. Lines that a crash or a disk has damaged are left out."""
    path = folder / NAME
    rows = []
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    for line in lines:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(row, dict) and isinstance(row.get("iteration"), int):
            rows.append(row)
    return rows


def append_row(folder: Path, row: Row) -> None:
    with writing(folder / NAME), (folder / NAME).open("a", encoding="utf-8") as file:
        file.write(json.dumps(row) + "\n")


def repair(folder: Path, last: Row) -> int:
    """Make the file end with the row of the last finished iteration. Count the rows it lacks."""
    iteration = last.get("iteration", 0)
    rows = [row for row in read_rows(folder) if row["iteration"] < iteration] + [last] * bool(last)
    write_atomically(folder / NAME, "".join(json.dumps(row) + "\n" for row in rows))
    return iteration - len(rows)


_MAX_CONFIG_BYTES = 100_000


@dataclass(frozen=True, eq=False)
class RunData:
    """A run's settings, by dotted key, and its rows of metrics."""

    folder: Path
    settings: dict[str, Any]
    rows: list[Row]
    followed: frozenset[str] = frozenset()
    """The keys whose values azero worked out. Folders of version 1 and 2 do not say."""

    @classmethod
    def read(cls, folder: Path) -> "RunData":
        path = folder / "config.yaml"
        try:
            text = path.read_bytes()[:_MAX_CONFIG_BYTES]
            settings = _parsed(text)
        except (OSError, yaml.YAMLError, RecursionError):
            settings = None
        if not isinstance(settings, dict):
            again = command("train", override("run_dir", path_text(folder)))
            raise InputError(f"{path} is missing or damaged. `{again}` writes it again.")
        followed = frozenset(noted_keys(text.decode(errors="replace")))
        return cls(folder, flatten(settings), read_rows(folder), followed)

    @cached_property
    def summary(self) -> dict[str, Any] | None:
        """The closing measurements, if they were made after the last iteration."""
        try:
            summary = json.loads((self.folder / SUMMARY).read_bytes())
        except (OSError, ValueError, RecursionError):
            return None
        last = self.last_number("iteration")
        current = isinstance(summary, dict) and summary.get("iteration") == last
        return summary if current else None

    @property
    def finished(self) -> bool:
        """Whether the budget is spent. A run that was stopped, or is being extended, is not."""
        return self.spent >= 1

    @cached_property
    def spent(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""
        kind = learner_kinds().get(str(self.settings.get("learner")))
        errs = kind and not kind.has_own_goal and self.last_number("exam/mistake_rate")
        if self.settings.get("budget.until_perfect") and self.summary and not errs:
            return 1.0
        used = {
            "budget.iterations": self.last_number("iteration"),
            "budget.evaluations": self.last_number("evaluations"),
            "budget.minutes": self.last_number("time/seconds") / 60,
        }
        limits = {key: self.settings[key] for key in used if _is_number(self.settings.get(key))}
        shares = [used[key] / limit if used[key] < limit else 1.0 for key, limit in limits.items()]
        return max(shares, default=1.0)

    @cached_property
    def numbers(self) -> dict[str, Array]:
        """The metrics that are numbers, each with an entry per row. NaN marks a gap."""
        columns: dict[str, Array] = {}
        for key in self._keys:
            cells = [row.get(key) for row in self.rows]
            column = np.array([cell if _is_number(cell) else np.nan for cell in cells], float)
            if not np.isnan(column).all():
                columns[key] = column
        return columns

    def keys(self, prefix: str) -> list[str]:
        """Return the metrics whose names start with `prefix`, in order of appearance."""
        return [key for key in self._keys if key.startswith(prefix)]

    @cached_property
    def _keys(self) -> dict[str, None]:
        return dict.fromkeys(itertools.chain.from_iterable(self.rows))

    def last_row_with(self, key: str) -> Row:
        return next((row for row in reversed(self.rows) if key in row), {})

    def series(self, key: str, against: str = "iteration") -> tuple[Array, Array]:
        """Return `against` and `key`, from the rows that have a number for both."""
        if key not in self.numbers or against not in self.numbers:
            return np.empty(0), np.empty(0)
        x, y = self.numbers[against], self.numbers[key]
        known = ~np.isnan(x) & ~np.isnan(y)
        return x[known], y[known]

    def last_number(self, key: str) -> float:
        """Return a metric's newest value, or 0 if it has none."""
        values = self.series(key)[1]
        return float(values[-1]) if len(values) else 0.0


@lru_cache(maxsize=64)
def _parsed(text: bytes) -> Any:
    """azero writes no aliases, and nested ones can blow a tiny file up to gigabytes."""
    aliased = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))
    return None if aliased else yaml.safe_load(text)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300


def find_runs(folder: Path) -> list[Path]:
    """Return `folder` if it is a run, else the runs up to two levels below it."""
    if (folder / NAME).is_file():
        return [folder]
    return sorted(path.parent for depth in ("*", "*/*") for path in folder.glob(f"{depth}/{NAME}"))
