"""`metrics.jsonl`: one flat JSON object per iteration. Only keys under `time/` read the clock."""

import json
from pathlib import Path
from typing import Any

from azero.base.files import write_atomically, writing

NAME = "metrics.jsonl"
Row = dict[str, Any]


def read_rows(folder: Path) -> list[Row]:
    """Return a run's rows. Lines that a crash or a disk has damaged are left out."""
    path, rows = folder / NAME, []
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
    """Add one row."""
    with writing(folder / NAME), (folder / NAME).open("a", encoding="utf-8") as file:
        file.write(json.dumps(row) + "\n")


def repair(folder: Path, last: Row) -> int:
    """Make the file end with the row of the last finished iteration. Count the rows it lacks."""
    iteration = last.get("iteration", 0)
    rows = [row for row in read_rows(folder) if row["iteration"] < iteration] + [last] * bool(last)
    write_atomically(folder / NAME, "".join(json.dumps(row) + "\n" for row in rows))
    return iteration - len(rows)
