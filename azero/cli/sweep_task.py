"""What a launcher calls for each job of a sweep, in this process or in one that it started."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from azero.base.errors import AzeroError
from azero.base.machine import CORES, core_count
from azero.run.given import Given
from azero.run.tracking import console


@dataclass(frozen=True)
class SweepTask:
    """Performs the job whose number Hydra names."""

    perform: Callable[[Given], None]
    jobs: Sequence[Given]
    names: Sequence[str]
    cores: int = field(default_factory=core_count)
    sweep_pid: int = field(default_factory=os.getpid)

    def __call__(self, composed: DictConfig) -> None:
        launch = HydraConfig.get()
        number, launcher = launch.job.num, launch.launcher
        if "Joblib" in launcher._target_ and os.getppid() == self.sweep_pid:
            threading.Thread(target=self._end_with_sweep, daemon=True).start()
        if (together := self._side_by_side(launcher)) > 1:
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
