"""`-m`: run a command once per combination of values, with one of Hydra's launchers."""

import hashlib
import itertools
import math
import os
import re
import sys
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from azero.base.errors import AzeroError, InputError, clip
from azero.base.files import make_folder, user_path
from azero.base.machine import CORES, core_count
from azero.cli.command import Command
from azero.cli.overrides import key_of, protect
from azero.games.catalog import make_games
from azero.tracking import console, wording
from azero.training.choices import CONF
from azero.training.resolve import is_free

MAX_JOBS = 1000


def run_sweep(command: Command[Any], overrides: list[str]) -> None:
    """Check every job's settings, then launch them all. Jobs that are finished end at once."""
    with command.explained():
        parsed = OverridesParser.create().parse_overrides(overrides)
        choices = [
            [f"{own.get_key_element()}={value}" for value in _values(own)]
            if own.is_sweep_override()
            else [line]
            for own, line in zip(parsed, overrides, strict=True)
        ]
    count = math.prod(map(len, choices))
    swept = {key_of(lines[0]) for lines in choices if len(lines) > 1}
    if not 1 <= count <= MAX_JOBS:
        raise InputError(f"a sweep takes 1 to {MAX_JOBS} jobs. List fewer values.")
    if command.folder_key in swept:
        raise InputError(f"{command.folder_key} is the sweep's one parent folder. Give one value.")
    for job in itertools.product(*choices):
        settings = command.check(command.compose(list(job)), list(job))
        if settings.boards:
            make_games(settings.game, settings.boards)
    # Without a folder, the command names one, so that repeating it resumes the sweep.
    label = _digest(sorted(line for line in overrides if _names_job(line, swept, command)))
    given = getattr(settings, command.folder_key or "")
    parent = user_path(given or f"runs/sweep-{label}")
    make_folder(parent, command.folder_key or "")
    job_runner = _Job(
        command, parent.absolute(), frozenset(swept), count, core_count(), os.getpid()
    )

    def task(composed: DictConfig) -> None:
        job_runner(composed)

    place = protect(f"hydra.sweep.dir={parent}", str, False)
    arguments, sys.argv = sys.argv, [sys.argv[0], "--multirun", *overrides, place]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach `main`
    try:
        with command.explained():
            hydra.main(f"pkg://{CONF}", command.name, version_base="1.3")(task)()
    except (RuntimeError, ValueError) as error:
        if not any(key_of(line) == "hydra/launcher" for line in overrides):
            raise
        raise AzeroError(f"the launcher failed: {clip(str(error), 300)}") from None
    finally:
        sys.argv = arguments
    if command.name == "train":
        runs = wording.override("runs", [str(parent)])
        console.say(
            f"\nAll {count} jobs are finished. Compare them:\n  {wording.command('report', runs)}"
        )


def _values(override: Any) -> list[str]:
    return list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))


def _names_job(override: str, swept: Collection[str], command: Command[Any]) -> bool:
    """Leave out what a resumed job may change, so that a larger budget finds the same folder."""
    key = key_of(override)
    return key in swept or not (
        key == command.folder_key or key.startswith("hydra") or is_free(key)
    )


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]


def job_name(overrides: list[str]) -> str:
    """Name a job's folder by its overrides, in characters that any file system and shell takes."""
    ordered = sorted(overrides, key=lambda line: ("." in key_of(line), key_of(line)))
    plain = [re.sub(r"""['"\[\]]|^\++""", "", line) for line in ordered]
    exact = "_".join(plain).replace(",", "+")
    name = re.sub(r"[^\w.=+-]", "-", exact)[:120]
    return (name if name == exact else f"{name}-{_digest(plain)}") or "default"


@dataclass(frozen=True)
class _Job:
    """Runs one job, in this process or in one that the launcher started."""

    command: Command[Any]
    parent: Path
    swept: frozenset[str]
    count: int
    cores: int
    sweep_pid: int

    def __call__(self, composed: DictConfig) -> None:
        launch = HydraConfig.get()
        overrides = list(launch.overrides.task)
        naming = [line for line in overrides if _names_job(line, self.swept, self.command)]
        name = job_name(naming)
        values = self.command.values(composed)
        values[self.command.folder_key] = str(self.parent / name)
        values["wandb"]["group"] = values["wandb"]["group"] or self.parent.name
        if "Joblib" in launch.launcher._target_ and os.getppid() == self.sweep_pid:
            threading.Thread(target=self._end_with_sweep, daemon=True).start()
        if (together := self._side_by_side(launch.launcher)) > 1:
            os.environ[CORES] = str(max(1, self.cores // together))
            console.prefix = f"[{launch.job.num + 1}] "
        console.say(f"\nJob {launch.job.num + 1} of {self.count}: {name}")
        try:
            self.command.action(self.command.check(values, overrides))
        except AzeroError as error:  # the other jobs go on, and Hydra raises it again at the end
            console.warn(f"the job {name} failed: {error}")
            raise

    def _end_with_sweep(self) -> None:
        """Joblib's processes would outlive a killed sweep, and hold their folders."""
        while os.getppid() == self.sweep_pid:
            time.sleep(0.5)
        os._exit(1)

    def _side_by_side(self, launcher: Any) -> int:
        """Count the jobs that share this machine. A cluster's scheduler deals out its own cores."""
        if "Joblib" in launcher._target_:
            limit = launcher.n_jobs if launcher.n_jobs > 0 else self.cores + 1 + launcher.n_jobs
            return min(self.count, limit)
        return self.count if launcher._target_.endswith("LocalLauncher") else 1
