"""`azero report`."""

import glob
from pathlib import Path

from pydantic import Field

from azero.base.errors import InputError
from azero.base.files import make_folder, new_folder, user_path
from azero.base.settings import Settings, Texts
from azero.cli.command import Command
from azero.tracking import console
from azero.tracking.comparison import HEADER, Comparison
from azero.tracking.metrics import NAME
from azero.tracking.run_data import RunData, find_runs

USAGE = """
    usage: azero report [runs=[FOLDER,...]] [key=value ...]

    Overlay runs against wall time and network evaluations. Runs that differ only in their seed
    form a group.

      azero report
      azero report 'runs=[runs/a,runs/b]' out=compared
"""
MAX_RUNS = 1000


class ReportConfig(Settings):
    """Which runs to compare, and on what."""

    runs: Texts = Field(default=[])
    """Run folders, folders of runs, or patterns with *. Empty: the newest run or sweep in runs/."""
    metrics: Texts = Field(default=[], max_length=20)
    """Keys of metrics.jsonl to plot; the first also makes the table. Empty: strength and losses."""
    out: str | None = Field(default=None, min_length=1)
    """A folder, or the page's own name if it ends in .html. By default a new folder under runs/."""


def report(config: ReportConfig) -> None:
    """Write the page and its numbers, and print the standings."""
    runs = [RunData.read(folder) for folder in _folders(config.runs)]
    for run in runs:
        if not run.rows:
            console.warn(f"{run.folder} has no finished iteration, so it is left out.")
    if not any(run.rows for run in runs):
        raise InputError("none of these runs has finished an iteration. Try again when one has.")
    comparison = Comparison([run for run in runs if run.rows], config.metrics)
    out = user_path(config.out) if config.out else new_folder("report", "out")
    page = out if out.suffix == ".html" else out / "report.html"
    if page.name == "report.html" and (page.parent / NAME).exists():
        raise InputError(f"{page} is that run's own report. Choose another out.")
    make_folder(page.parent, "out")
    curves, rows = page.with_suffix(".csv"), page.with_name(f"{page.stem}-runs.csv")
    comparison.write(page, curves, rows)
    console.say(f"{comparison.metrics[0]}: the mean of each group's runs (lowest to highest)\n")
    console.say(console.table(HEADER, [standing.cells() for standing in comparison.standings()]))
    console.say(f"\nPage: {page}\nNumbers: {curves} and {rows}")


def _folders(names: list[str]) -> list[Path]:
    if not names:
        written = {
            top: max((run / NAME).stat().st_mtime for run in runs)
            for top in Path("runs").glob("*")
            if (runs := find_runs(top))
        }
        if not written:
            raise InputError("there is no run under runs/. Name some, as in runs=[FOLDER].")
        names = [str(max(written, key=written.__getitem__))]
    folders: dict[Path, Path] = {}
    for name in names:
        path = user_path(name)
        matches = [path] if path.exists() else map(Path, sorted(glob.glob(str(path))))  # noqa: PTH207
        found = [run for match in matches for run in find_runs(match)]
        if not found:
            raise InputError(f"{name} holds no run (no {NAME}). Check runs.")
        folders |= {run.resolve(): run for run in found}
    if len(folders) > MAX_RUNS:
        raise InputError(f"{len(folders)} runs are over the limit of {MAX_RUNS}. Name fewer.")
    return list(folders.values())


COMMAND = Command("report", USAGE, ReportConfig, report)
