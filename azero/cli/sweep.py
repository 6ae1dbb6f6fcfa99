"""`-m`: run a command once per combination of values, with one of Hydra's launchers."""

import hashlib
import itertools
import json
import math
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from azero.base.errors import AzeroError, InputError, clip
from azero.base.files import make_folder, user_path, write_atomically
from azero.base.machine import CORES, core_count
from azero.cli.launch import HydraJob, place_override, prepare, settled
from azero.cli.overrides import for_hydra, key_of
from azero.config.composer import Composer
from azero.config.given import Given, Origin
from azero.config.resuming import is_free
from azero.run.sweep_folder import INDEX, VERSION, read_index
from azero.run.tracking import console
from azero.run.tracking.wandb_run import drop_inherited_id

MAX_JOBS = 1000


class Sweep:
    """All combinations of the values that the command line and `hydra.sweeper.params` list."""

    def __init__(self, composer: Composer, typed: Sequence[str], folder_key: str) -> None:
        self._composer, self._folder_key = composer, folder_key
        lines = for_hydra(typed, composer, sweep=True)
        sweeper = composer.compose(lines).config.hydra.sweeper
        if not sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("azero sweeps over lists of values. Drop hydra/sweeper.")
        params = _params(sweeper)
        swept_in_file = [f"{key}={values}" for key, values in params.items()]
        in_file = for_hydra(swept_in_file, composer, sweep=True)
        self._lines = list({key_of(line): line for line in [*in_file, *lines]}.values())
        self._choices = [self._alternatives(line) for line in self._lines]
        if not 1 <= math.prod(map(len, self._choices)) <= MAX_JOBS:
            raise InputError(f"a sweep takes 1 to {MAX_JOBS} jobs. List fewer values.")
        self._swept = {key_of(options[0]) for options in self._choices if len(options) > 1}
        self.jobs = [
            prepare(composer, lines_of_job, composer.compose(lines_of_job), folder_key, number)
            for number, lines_of_job in enumerate(itertools.product(*self._choices))
        ]
        if any(_params(job.composed.config.hydra.sweeper) != params for job in self.jobs):
            raise InputError(
                "a file in this sweep has hydra.sweeper.params of its own. Run that file alone."
            )

    def _alternatives(self, line: str) -> list[str]:
        with self._composer.explained():
            (parsed,) = self._composer.parse([line])
            if parsed.is_delete():
                return [line]
            if not parsed.is_sweep_override():  # Hydra's spelling, so that 1e-3 names 0.001's job
                return [f"{parsed.get_key_element()}={parsed.get_value_element_as_str()}"]
            if not parsed.is_discrete_sweep() or parsed.is_hydra_override():
                raise InputError(f"cannot sweep over {clip(line)}. List a setting's values.")
            values = itertools.islice(parsed.sweep_string_iterator(), MAX_JOBS + 1)
            return [f"{parsed.get_key_element()}={value}" for value in values]

    def name(self, job: HydraJob) -> str:
        return job_name([line for line in job.overrides if key_of(line) in self._swept])

    def run(self, perform: Callable[[Given], None], parent: Path, folders: Sequence[Path]) -> None:
        """Launch all jobs, in the places that `folders` returned."""
        given = [self._placed(*pair, parent) for pair in zip(self.jobs, folders, strict=True)]
        places = [str(folder.absolute()) for folder in folders]
        OmegaConf.register_new_resolver("job_folder", lambda number: places[number], replace=True)
        values = [[line.partition("=")[2] for line in options[1:]] for options in self._choices]
        pairs = zip(self._choices, values, strict=True)
        lines = [",".join([options[0], *further]) for options, further in pairs]
        lines += [place_override("hydra.sweep.dir", parent), *settled("MULTIRUN")]
        lines.append("hydra.sweep.subdir='${job_folder:${hydra.job.num}}'")
        lines.append("hydra.sweeper.params=null")
        if len(self.jobs) > 1:
            drop_inherited_id()
        task = SweepTask(perform, given, [folder.name for folder in folders])
        try:
            self._composer.launch(task, lines)
        except (RuntimeError, ValueError) as error:
            if "hydra.launcher._target_" not in self.jobs[0].composed.hydra.values:
                raise
            raise AzeroError(f"the launcher failed: {clip(str(error), 300)}") from None

    def _placed(self, job: HydraJob, folder: Path, parent: Path) -> Given:
        given = job.given.overlaid({self._folder_key: str(folder.absolute())}, Origin.TYPED)
        if given.values.get("wandb.group"):
            return given
        return given.overlaid({"wandb.group": parent.absolute().name}, Origin.PRESET)

    def folders(self) -> tuple[Path, list[Path]]:
        """Return the sweep's folder and each job's."""
        named = {job.folder for job in self.jobs}
        # Without a folder, the command names one, so that repeating it resumes the sweep.
        label = digest(sorted(line.replace("++", "+", 1) for line in self._naming(self._lines)))
        shared = self.jobs[0].folder if len(named) == 1 else None
        parent = user_path(shared or f"runs/sweep-{label}")
        if len(named) > 1 or self.jobs[0].subfolder:
            folders = [self._own_folder(job, parent) for job in self.jobs]
            _require_distinct([str(folder.resolve()) for folder in folders])
            for folder in (parent, *folders):  # so that a report sees the jobs that have not begun
                make_folder(folder, self._folder_key)
            return parent, folders
        full = [job_name(self._naming(job.overrides)) for job in self.jobs]
        _require_distinct(full)
        short = map(self.name, self.jobs) if self._swept else full
        make_folder(parent, self._folder_key)
        return parent, claim_folders(parent, list(zip(full, short, strict=True)))

    def _own_folder(self, job: HydraJob, parent: Path) -> Path:
        """Return the folder that the user named for a job, or one inside it if it is shared."""
        folder = user_path(job.folder) if job.folder else parent
        if job.subfolder:
            return folder / job.subfolder
        alone = job.folder and sum(other.folder == job.folder for other in self.jobs) == 1
        return folder if alone else folder / self.name(job)

    def _naming(self, lines: Sequence[str]) -> list[str]:
        """Leave out what a resumed job may change, so that a larger budget finds its folder."""

        def names_job(key: str) -> bool:
            return not (key == self._folder_key or key.startswith("hydra") or is_free(key))

        return [line for line in lines if key_of(line) in self._swept or names_job(key_of(line))]


def _params(sweeper: DictConfig) -> dict[str, str]:
    written = sweeper.get("params")
    return dict(written.items_ex(resolve=False)) if written else {}


def _require_distinct(folders: list[str]) -> None:
    for folder in folders:
        if folders.count(folder) > 1:
            raise InputError(
                f"two jobs would share the folder {clip(folder, 200)}. List each value once, "
                "and name the jobs' folders by every key that differs."
            )


@dataclass(frozen=True)
class SweepTask:
    """Performs the job whose number Hydra names."""

    perform: Callable[[Given], None]
    jobs: Sequence[Given]
    names: Sequence[str]
    cores: int = field(default_factory=core_count)
    sweep_pid: int = field(default_factory=os.getpid)

    def __call__(self) -> None:
        launch = HydraConfig.get()
        number = launch.job.num
        if "Joblib" in launch.launcher._target_ and os.getppid() == self.sweep_pid:
            threading.Thread(target=self._end_with_sweep, daemon=True).start()
        if (together := self._side_by_side(launch.launcher)) > 1:
            os.environ[CORES] = str(max(1, self.cores // together))
            console.prefix = f"[{number + 1}] "
        console.say(f"\nJob {number + 1} of {len(self.jobs)}: {self.names[number]}")
        try:
            self.perform(self.jobs[number])
        except AzeroError as error:  # the other jobs go on, and Hydra raises it again at the end
            console.warn(f"the job {self.names[number]} failed: {error}")
            raise

    def _end_with_sweep(self) -> None:
        """Joblib's processes would outlive a killed sweep, and hold their folders."""
        while os.getppid() == self.sweep_pid:
            time.sleep(0.5)
        os._exit(1)

    def _side_by_side(self, launcher: DictConfig) -> int:
        """Count the jobs that share this machine. A cluster's scheduler deals out its own cores."""
        if "Joblib" in launcher._target_:
            limit = launcher.n_jobs if launcher.n_jobs > 0 else self.cores + 1 + launcher.n_jobs
            return min(len(self.jobs), limit)
        return len(self.jobs) if launcher._target_.endswith("LocalLauncher") else 1


def digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]


def job_name(overrides: Sequence[str]) -> str:
    """Name a job by its overrides, in characters that any file system and shell takes."""
    ordered = sorted(overrides, key=lambda line: ("." in key_of(line), key_of(line)))
    plain = [re.sub(r"""['"\[\]]|^\++""", "", line) for line in ordered]
    exact = "_".join(plain).replace(",", "+")
    name = re.sub(r"[^\w.=+-]", "-", exact)[:120]
    return (name if name == exact else f"{name}-{digest(plain)}") or "default"


def claim_folders(parent: Path, names: Sequence[tuple[str, str]]) -> list[Path]:
    """Return a folder for each job's full and short name. It is the short one, if that is free."""
    index = read_index(parent)
    on_disk = {path.name for path in parent.iterdir()}
    for full, _ in names:
        if full in on_disk and full not in index.values():  # it was made without an index
            index.setdefault(full, full)
    taken = {name.casefold() for name in (*on_disk, *index.values())}
    for full, short in names:
        if full not in index:
            options = (short, full, f"{full}-{digest([full])}")
            free = (name for name in options if name.casefold() not in taken)
            index[full] = next(free, options[-1])
            taken.add(index[full].casefold())
    write_atomically(parent / INDEX, json.dumps({"format_version": VERSION, "jobs": index}) + "\n")
    return [parent / index[full] for full, _ in names]
