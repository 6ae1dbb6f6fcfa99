"""Train for so many seconds of CPU time on one core: `NAME SECONDS OVERRIDES ...`, for each run.

A run has no gate and no probe, and gets the defaults of that budget. Its last network goes to
`NAME.safetensors`. If that file exists, the run is skipped, so a stopped command goes on.
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.base.machine import core_count
from azero.learners.alphazero.learner import AlphaZero
from azero.learners.learner import Iteration, Setup
from azero.net.checkpoint import Checkpoint, Description
from azero.workers.workers import InProcess
from benchmarks.programs.large_machine import settings_on


class Run(NamedTuple):
    """One network to train."""

    name: str
    seconds: float
    overrides: str

    @property
    def path(self) -> Path:
        return Path(f"{self.name}.safetensors")

    def settings(self) -> Any:
        budget = f"budget.minutes={self.seconds / 60}"
        return settings_on(1, "cpu", f"selfplay.jobs=1 {budget} {self.overrides}")


def train(run: Run) -> None:
    """Learn until this process has used the run's seconds, after the warm-up."""
    config = run.settings()
    factory = AgentFactory([], PlayerSettings(game=config.game), config.boards)
    about = Description(game=config.game, boards=config.boards, network=config.net)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "replay").mkdir()
        learner = AlphaZero(Setup(config, factory.games, InProcess(), Path(folder), factory))
        latest = Checkpoint(about, learner.weights())
        learner.warm_up(latest)
        began = time.process_time()
        number = 0
        while (spent := (time.process_time() - began) / run.seconds) < 1:
            number += 1
            learner.learn(Iteration(number, spent, latest, config.seed))
            latest = Checkpoint(about, learner.weights())
    latest.save(run.path)


def train_all(runs: Iterable[Run]) -> None:
    """Train those that have no file yet, one on each core."""
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        pool.map(train, [run for run in runs if not run.path.exists()], 1)


def main(words: list[str]) -> None:
    train_all(map(Run, words[::3], map(float, words[1::3]), words[2::3]))


if __name__ == "__main__":
    main(sys.argv[1:])
