"""`azero report`."""

import glob
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from azero.base.errors import InputError
from azero.base.files import new_folder, user_path
from azero.base.settings import Texts
from azero.base.shell import override
from azero.cli.command import Command
from azero.config.given import no_effect
from azero.reports import scaling
from azero.reports.comparison.comparison import ComparisonSettings, compare
from azero.reports.comparison.entries import RatingSettings
from azero.reports.comparison.measures import STRENGTH
from azero.reports.files import PICTURES, Report, guard, write_figure, write_page
from azero.run.folder import PAGE
from azero.run.sweep_folder import is_sweep, job_folders
from azero.run.tracking import console
from azero.run.tracking.metrics import NAME, RunData, find_runs

USAGE = """
    usage: azero report [FOLDER ...] [key=value ...]

    Rank runs by playing strength: their checkpoints play each other, and the matches are kept
    for the next report. Runs that differ only in their seed form a group.
    For an arena's folder, draw Elo against training compute and simulations.

      azero report
      azero report runs/a runs/b out=compared save=pdf
      azero report runs/sweep metrics=loss/value
      azero report runs/ratings figure=compute out=compute.pdf
"""
MAX_RUNS = 1000
_OTHER_FILES = (
    *(".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp", ".eps", ".ps", ".pgf", ".svgz"),
    *(".csv", ".tsv", ".json", ".txt", ".md", ".tex", ".htm", ".xlsx", ".docx", ".pptx", ".zip"),
)
"""Whoever ends `out` in one of these expects a file, and no folder of that name."""
_FOR_RUNS = ("metrics", "baseline", *RatingSettings.model_fields)


class ReportConfig(ComparisonSettings):
    """Which runs to compare, and where the findings go."""

    runs: Texts = Field(default=[])
    """Run folders, folders of runs, patterns with *, or one arena's folder.
    Empty: the newest run or sweep in runs/."""
    out: str | None = Field(default=None, min_length=1)
    """A folder, the page's own name if it ends in .html, or one figure's if it ends in .pdf, .svg
    or .png. By default a new folder under runs/."""
    save: Annotated[
        list[Literal["pdf", "svg", "png"]],
        BeforeValidator(lambda v: [v] if isinstance(v, str) else v),
    ] = Field(default=[])
    """Also save every figure beside the page, as in save=pdf or save=[svg,png]."""


def report(config: ReportConfig) -> None:
    """Write the page and its numbers, or one figure, and print the findings."""
    out = _out(config.out) if config.out else None
    picture = out if out and out.suffix[1:].lower() in PICTURES else None
    if config.figure and not picture:
        raise InputError(
            "figure needs a file to go into, as in out=figure.pdf. "
            "To save every figure, give save=pdf instead."
        )
    if config.save and picture:
        raise InputError(f"out={out} is one figure, but save asks for all. Give out a folder.")
    made = _make(config)
    console.warn_all(made.warnings)
    console.say(made.text + "\n")
    if picture:
        places = write_figure(made, picture, config.figure)
    else:
        places = write_page(made, out or new_folder("report", "out") / PAGE, config.save)
    console.say("\n".join(places))


def _make(config: ReportConfig) -> Report:
    if len(config.runs) == 1 and (ratings := _ratings(user_path(config.runs[0]))):
        if given := [key for key in _FOR_RUNS if key in config.model_fields_set]:
            raise InputError(
                f"settings such as {given[0]} are for runs, but {ratings} holds an arena's "
                "ratings. Leave them out."
            )
        return scaling.scaling(ratings)
    folders, jobs = _folders(config.runs)
    runs = [run for run in map(RunData.read, folders) if run.rows]
    if not runs:
        raise InputError("none of these runs has finished an iteration. Try again when one has.")
    begun = {run.folder.resolve() for run in runs}
    for folder in folders:
        if folder.resolve() not in begun and folder not in jobs:
            console.warn(f"{folder} has no finished iteration, so it is left out.")
    if config.metrics and STRENGTH not in config.metrics:
        unused = [key for key in RatingSettings.model_fields if key in config.model_fields_set]
        if unused:
            console.warn(no_effect(unused, f"without {STRENGTH} among the metrics"))
    return compare(runs, config, [job for job in jobs if job.resolve() not in begun])


def _ratings(path: Path) -> Path | None:
    """Return the ratings that `path` names. A folder that also holds runs stands for those."""
    if path.suffix == ".csv" and path.is_file():
        return path
    return path / scaling.NAME if (path / scaling.NAME).is_file() and not find_runs(path) else None


def _out(text: str) -> Path:
    """Return the figure or the page that `out` stands for, if that may be written."""
    out = user_path(text)
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix in _OTHER_FILES:
        raise InputError(
            f"out={out}: a report cannot be saved as {suffix}. End it in .pdf, .svg or .png for "
            "one figure, or in .html for the page. A folder gets the page and its CSV files."
        )
    if suffix[1:] not in ("html", *PICTURES):
        out /= PAGE
    if out.name == PAGE and (out.parent / NAME).exists():
        raise InputError(f"{out} is that run's own report. Choose another out.")
    guard(out)
    return out


def _folders(names: list[str]) -> tuple[list[Path], list[Path]]:
    """Return the runs that some names stand for, and all jobs of the sweeps among them."""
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
    jobs: dict[Path, Path] = {}
    for name in names:
        path = user_path(name)
        matches = [path] if path.exists() else [*map(Path, sorted(glob.glob(str(path))))]  # noqa: PTH207
        named = [run for match in matches for run in find_runs(match)]
        if not named and _ratings(path):
            raise InputError(
                f"{name} holds an arena's ratings, which have their own scale of Elo and cannot "
                "be mixed with others. Name it alone."
            )
        if not named and (path / "results.json").exists():
            raise InputError(f"{name} has no {scaling.NAME}. Repeat its `azero arena` to get one.")
        if not named:
            raise InputError(f"{name} holds no run (no {NAME}). Check runs.")
        folders |= {run.resolve(): run for run in named}
        inside = [inner for match in matches for inner in match.glob("*/")]
        for sweep in filter(is_sweep, matches + inside):
            jobs |= {job.resolve(): job for job in job_folders(sweep)}
    if len(folders) > MAX_RUNS:
        raise InputError(f"{len(folders)} runs are over the limit of {MAX_RUNS}. Name fewer.")
    return list(folders.values()), list(jobs.values())


class _ReportCommand(Command[ReportConfig]):
    """Bare folders stand for `runs=[...]`."""

    def main(self, arguments: list[str]) -> None:
        pairs = zip(["", *arguments], arguments, strict=False)
        folders = [word for before, word in pairs if _is_folder(word, before)]
        others = [word for word in arguments if word not in folders]
        if folders and any(word.startswith("runs=") for word in others):
            raise InputError(f"name {folders[0]} in runs=[...] too, or leave runs= out.")
        super().main([override("runs", folders), *others] if folders else others)


def _is_folder(word: str, before: str) -> bool:
    """Tell a folder from a flag, its value and an override. A job's folder has = in its name."""
    if word.startswith("-") or before in ("-c", "--cfg", "-cd", "--config-dir"):
        return False
    key, equals, _ = word.partition("=")
    return not equals or "/" in key or Path(word).is_dir()


COMMAND = _ReportCommand("report", USAGE, ReportConfig, report)
