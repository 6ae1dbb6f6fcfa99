"""The run folder: its lock, and the files that users read."""

import contextlib
import functools
import importlib.metadata
import itertools
import json
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from azero.base.errors import InputError, clip
from azero.base.files import PARTIAL, make_folder, write_atomically, writing
from azero.base.machine import core_count, cpu_name
from azero.base.settings import as_yaml, flatten
from azero.config.settings import CheckpointsConfig, split_by_learner
from azero.net.checkpoint import BEST, INITIAL_FILE, LATEST, Checkpoint
from azero.run.state import State, holds_run
from azero.run.tracking import metrics
from azero.run.tracking.metrics import RunData

PAGE = "report.html"
_OWN_NAMES = (
    "config.yaml",
    metrics.NAME,
    BEST,
    LATEST,
    INITIAL_FILE,
    "checkpoints",
    "replay",
    PAGE,
    "summary.json",
)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out. The system frees the lock when this one ends, however it ends."""
    lock = filelock.FileLock(make_folder(folder, "run_dir") / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another process is training in {folder}. Wait for it, or use another run_dir."
        ) from None
    try:
        yield
    finally:
        unused = not holds_run(folder)  # the run was refused before it began: leave no litter
        with contextlib.suppress(OSError):
            if unused:
                Path(lock.lock_file).unlink()
                folder.rmdir()
        lock.release()


def refuse_foreign(folder: Path) -> None:
    """Never write over files that look like a run's but cannot be resumed."""
    if (folder / "multirun.yaml").exists():
        raise InputError(f"{folder} holds a sweep. Repeat its command with -m, or name one job.")
    taken = [name for name in _OWN_NAMES if (folder / name).exists()]
    if taken and not holds_run(folder):
        raise InputError(
            f"{folder} holds {taken[0]} but no run that can be resumed. Use another run_dir."
        )


def damaged_files(folder: Path, stored: State) -> list[str]:
    """Name the files that are not intact. `open_folder` makes again those that it can."""
    warnings = []
    for path, due in ((folder / LATEST, stored.latest), (folder / BEST, stored.best)):
        try:
            on_disk = Checkpoint.load(path)
        except InputError:
            warnings.append(f"{path} was missing or damaged, and is written again.")
            continue
        if _was_replaced(on_disk, due, stored.progress.iteration):
            warnings.append(
                f"{path} is not what this run wrote, and is set aside as {_set_aside(path)}. "
                "To train on from it, start a new run with init_from."
            )
    for path in sorted((folder / "checkpoints").glob("*.safetensors")):
        try:
            Checkpoint.load(path)
        except InputError:
            aside = path.replace(path.with_suffix(".damaged"))
            warnings.append(f"{path} is damaged, and is set aside as {aside.name}.")
    return warnings + _check_settings(folder, stored)


def _was_replaced(on_disk: Checkpoint, due: Checkpoint, iteration: int) -> bool:
    """After a crash in the last iteration, a file may also just be out of date."""
    outdated = on_disk.about.iteration < due.about.iteration == iteration
    equal = (np.array_equal(on_disk.weights[name], due.weights[name]) for name in due.weights)
    same = on_disk.weights.keys() == due.weights.keys() and all(equal)
    return not (same or outdated or iteration == 0)


def _check_settings(folder: Path, stored: State) -> list[str]:
    path = folder / "config.yaml"
    due = flatten(stored.config.model_dump())
    try:
        on_disk = RunData.read(folder).settings
    except InputError:
        return [f"{path} was missing or damaged, and is written again."]
    on_disk, _ = split_by_learner(on_disk, stored.config.learner)
    edits = [f"{key}={value}" for key, value in on_disk.items() if value != due.get(key)]
    if not edits:
        return []
    return [
        f"{path} was edited, and is set aside as {_set_aside(path)}. It is only a record, so give "
        f"your changes on the command line: {clip(' '.join(edits), 200)}"
    ]


def _set_aside(path: Path) -> str:
    """Copy a file that is about to be written again, and return the copy's name."""
    copies = (path.with_stem(f"{path.stem}-edited{number}") for number in itertools.count(1))
    copy = next(name for name in copies if not name.exists())
    write_atomically(copy, path.read_bytes())
    return copy.name


def open_folder(folder: Path, state: State) -> list[str]:
    """Make every file agree with `state`, after a crash too. Return any warnings."""
    make_folder(folder / "resume", "run_dir")
    state.save(folder)
    for name in ("checkpoints", "replay"):
        make_folder(folder / name, "run_dir")
        for leftover in (folder / name).glob(f".*{PARTIAL}"):  # the others get written over
            leftover.unlink()
    notes = {key: f"from {source}" for key, source in state.settings.sources().items()}
    write_atomically(folder / "config.yaml", as_yaml(state.config.model_dump(), notes))
    _write_checkpoints(folder, state, new_best=True)
    if state.progress.best_iteration == 0:  # over any that an earlier start left
        state.best.save(folder / INITIAL_FILE)
    missing = metrics.repair(folder, state.progress.row)
    return [f"{folder / metrics.NAME} was damaged and lacks {missing} rows."] * (missing > 0)


def record_start(folder: Path, state: State) -> None:
    """Add a line to `provenance.jsonl`. A run has one for each time it was started."""
    path = folder / "provenance.jsonl"
    record = {"from_iteration": state.progress.iteration, **provenance(state.config.device)}
    record["code"] = state.progress.code
    with writing(path), path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")


def commit(folder: Path, state: State) -> None:
    """Store a finished iteration. The state goes first; all else can be made again from it."""
    state.save(folder)
    _write_checkpoints(folder, state, state.progress.best_iteration == state.progress.iteration)
    metrics.append_row(folder, state.progress.row)


def _write_checkpoints(folder: Path, state: State, new_best: bool) -> None:
    iteration = state.progress.iteration
    kept = kept_iterations(iteration, state.config.checkpoints)
    state.latest.save(folder / LATEST)
    if new_best:
        state.best.save(folder / BEST)
    if iteration in kept:
        state.latest.save(folder / "checkpoints" / f"{iteration:06d}.safetensors")
    for path in (folder / "checkpoints").glob("*.safetensors"):
        if path.stem.isdecimal() and int(path.stem) not in kept:
            path.unlink()


def kept_iterations(iteration: int, config: CheckpointsConfig) -> set[int]:
    """Return the newest iteration and the multiples of a stride, which doubles as the run grows."""
    if config.keep == 0 or iteration == 0:
        return set()
    stride = config.every
    while config.keep and -(-iteration // stride) > config.keep:
        stride *= 2
    return {*range(stride, iteration, stride), iteration}


def provenance(device: str) -> dict[str, Any]:
    import torch

    gpus = torch.cuda.device_count() if device.startswith("cuda") else 0
    return {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "command": sys.argv,
        "git": {"azero": _commit(Path(__file__)), "working_folder": _commit(Path.cwd())},
        "hardware": {
            "cpu": cpu_name(),
            "cores": core_count(),
            "device": device,
            "gpus": [torch.cuda.get_device_name(index) for index in range(gpus)],
        },
        "platform": platform.platform(),
        "python": platform.python_version(),
        "packages": dict(_installed_packages()),
    }


@functools.cache
def _installed_packages() -> list[tuple[str, str]]:
    """Return their names and versions. Reading them is slow, so a sweep's runs share the list."""
    installed = [distribution.metadata for distribution in importlib.metadata.distributions()]
    versions = {about["Name"]: about["Version"] for about in installed if "Name" in about}
    return sorted(versions.items())


def _commit(path: Path) -> str | None:
    """Return the commit of the repository that tracks `path`, with "-dirty" after changes."""
    folder = path if path.is_dir() else path.parent

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=10).stdout.decode()

    try:
        git("ls-files", "--error-unmatch", str(path))
        return git("describe", "--always", "--dirty", "--abbrev=40", "--exclude=*").strip()
    except (OSError, subprocess.SubprocessError, UnicodeError):
        return None
