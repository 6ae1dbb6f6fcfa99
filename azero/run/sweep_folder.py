"""What a sweep's folder says about its jobs."""

import contextlib
import json
import re
from pathlib import Path

from azero.base.errors import InputError

INDEX, VERSION = "jobs.json", 1
"""In a sweep's folder. It maps the name made of all of a job's overrides to the job's folder."""
_NAME = re.compile(r"\w[\w.=+-]*")


def is_sweep(folder: Path) -> bool:
    return (folder / INDEX).exists() or (folder / "multirun.yaml").exists()


def job_folders(sweep: Path) -> list[Path]:
    """Return the folders of a sweep's jobs in their order, also of those that have not begun."""
    with contextlib.suppress(InputError):  # only the sweep itself needs its index intact
        if index := read_index(sweep):
            return [sweep / name for name in index.values()]
    return sorted(filter(_is_job, sweep.glob("[!.]*")))


def _is_job(path: Path) -> bool:
    return path.is_dir() and ((path / "config.yaml").exists() or not any(path.iterdir()))


def without_seed(job: str) -> str:
    """Return what a job's name shares with those of its other seeds."""
    return re.sub(r"(^|[_/,-])seed=?\d+", "", job).strip("_/,-")


def read_index(parent: Path) -> dict[str, str]:
    """Return the jobs' folders by their full names."""
    path = parent / INDEX
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        jobs = dict(stored["jobs"])
        if stored["format_version"] == VERSION and all(map(_NAME.fullmatch, jobs.values())):
            return jobs
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or is not a list of a sweep's jobs that this azero can read. "
        "Use another folder, or resume each job with its folder as run_dir."
    )
