"""`azero report`."""

import glob
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from azero.base.errors import InputError
from azero.base.files import new_folder, user_path
from azero.base.settings import Settings, Texts
from azero.cli.command import Command
from azero.run.commands import override
from azero.run.comparison import rated
from azero.run.comparison.comparison import compare
from azero.run.comparison.files import write_figure, write_page
from azero.run.comparison.report import Report
from azero.run.comparison.scaling import scaling
from azero.run.tracking import console
from azero.run.tracking.metrics import NAME
from azero.run.tracking.run_data import RunData, find_runs

USAGE = """
    usage: azero report [FOLDER ...] [key=value ...]

    Compare runs against wall time and network evaluations. Runs that differ only in their seed
    form a group. For an arena's folder, draw Elo against training compute and simulations.

      azero report
      azero report runs/a runs/b out=compared save=pdf
      azero report runs/ratings figure=compute out=compute.pdf
"""
MAX_RUNS = 1000
_PICTURES = (".pdf", ".svg", ".png")


class ReportConfig(Settings):
    """Which runs to compare, and on what."""

    runs: Texts = Field(default=[])
    """Run folders, folders of runs, patterns with *, or one arena's folder.
    Empty: the newest run or sweep in runs/."""
    metrics: Texts = Field(default=[], max_length=20)
    """Keys of metrics.jsonl to plot; the first also makes the table. Empty: strength and losses."""
    out: str | None = Field(default=None, min_length=1)
    """A folder, the page's own name if it ends in .html, or one figure's if it ends in .pdf, .svg
    or .png. By default a new folder under runs/."""
    figure: str | None = None
    """Which figure such an out gets, by the name that the page shows. By default the first."""
    save: Annotated[
        list[Literal["pdf", "svg", "png"]],
        BeforeValidator(lambda v: [v] if isinstance(v, str) else v),
    ] = Field(default=[])
    """Also save every figure beside the page, as in save=pdf or save=[svg,png]."""


def report(config: ReportConfig) -> None:
    """Write the page and its numbers, or one figure, and print the findings."""
    out = user_path(config.out) if config.out else None
    picture = out if out and out.suffix.lower() in _PICTURES else None
    if config.figure and not picture:
        raise InputError("figure needs a file for it, as in out=figure.pdf. save=pdf saves all.")
    if config.save and picture:
        raise InputError(f"out={out} is one figure, but save asks for all. Give out a folder.")
    made = _make(config)
    if picture:
        places = write_figure(made, picture, config.figure)
    else:
        places = write_page(made, _page(out or new_folder("report", "out")), config.save)
    for warning in made.warnings:
        console.warn(warning)
    console.say("\n".join([made.text, "", *places]))


def _make(config: ReportConfig) -> Report:
    if len(config.runs) == 1 and (ratings := _ratings(user_path(config.runs[0]))):
        if config.metrics:
            raise InputError(f"metrics are a run's, but {ratings} is an arena's. Leave them out.")
        return scaling(ratings)
    runs = [RunData.read(folder) for folder in _folders(config.runs)]
    for run in runs:
        if not run.rows:
            console.warn(f"{run.folder} has no finished iteration, so it is left out.")
    if not any(run.rows for run in runs):
        raise InputError("none of these runs has finished an iteration. Try again when one has.")
    return compare([run for run in runs if run.rows], config.metrics)


def _ratings(path: Path) -> Path | None:
    """Return the ratings that `path` names. A folder that also holds runs stands for those."""
    if path.suffix == ".csv" and path.is_file():
        return path
    return path / rated.NAME if (path / rated.NAME).is_file() and not find_runs(path) else None


def _page(out: Path) -> Path:
    page = out if out.suffix == ".html" else out / "report.html"
    if page.name == "report.html" and (page.parent / NAME).exists():
        raise InputError(f"{page} is that run's own report. Choose another out.")
    return page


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
        if not found and _ratings(path):
            raise InputError(f"{name} is an arena's, with its own scale of Elo. Name it alone.")
        if not found and (path / "results.json").exists():
            raise InputError(f"{name} has no {rated.NAME}. Repeat its `azero arena` to get one.")
        if not found:
            raise InputError(f"{name} holds no run (no {NAME}). Check runs.")
        folders |= {run.resolve(): run for run in found}
    if len(folders) > MAX_RUNS:
        raise InputError(f"{len(folders)} runs are over the limit of {MAX_RUNS}. Name fewer.")
    return list(folders.values())


class _ReportCommand(Command[ReportConfig]):
    """Bare folders stand for `runs=[...]`."""

    def main(self, arguments: list[str]) -> None:
        pairs = zip(["", *arguments], arguments, strict=False)
        folders = [word for before, word in pairs if _is_folder(word, before)]
        others = [word for word in arguments if word not in folders]
        if folders and any(word.startswith("runs=") for word in others):
            raise InputError(
                f"name {folders[0]} in runs=[...] too, or name all folders without it."
            )
        super().main([override("runs", folders), *others] if folders else others)


def _is_folder(word: str, before: str) -> bool:
    """Tell a folder from a flag, its value and an override. A job's folder has = in its name."""
    if word.startswith("-") or before in ("-c", "--cfg", "-cd", "--config-dir"):
        return False
    key, equals, _ = word.partition("=")
    return not equals or "/" in key or Path(word).is_dir()


COMMAND = _ReportCommand("report", USAGE, ReportConfig, report)
