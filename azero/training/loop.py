"""The training loop."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from azero.tracking.tracker import Tracker
from azero.training.folder import commit, open_folder
from azero.training.judge import NOT_DUE, Judge
from azero.training.learner import DivergedError, Learner
from azero.training.state import State


def run_iterations(
    folder: Path, state: State, learner: Learner, judge: Judge, tracker: Tracker
) -> None:
    """Learn, judge and store, until the budget is spent. `state` follows along."""
    config, progress = state.config, state.progress
    clock = _clock_from(progress.row.get("time/seconds", 0.0))
    while (spent := progress.spent(config)) < 1:
        lesson = learner.learn(progress.iteration + 1, spent, state.best)
        state.latest_weights, state.memory = learner.weights(), learner.memory()
        numbers = [*state.latest_weights.values(), np.array(list(lesson.metrics.values()))]
        if not all(np.isfinite(array).all() for array in numbers):
            raise DivergedError
        progress.iteration += 1
        progress.evaluations += lesson.evaluations
        progress.work += lesson.work
        progress.goal_reached = lesson.goal_reached
        progress.seconds = clock()

        findings = judge.assess(state)

        progress.row = {
            "iteration": progress.iteration,
            "evaluations": progress.evaluations,
            **lesson.metrics,
            **findings,
            "time/seconds": clock(),
            "time/gate_seconds": progress.gate_seconds,
        }
        commit(folder, state)
        learner.tidy()
        tracker.log(progress.row, progress.spent(config))
    if progress.row["gate/verdict"] == NOT_DUE:  # resumed with a budget that is spent already
        progress.row |= judge.assess(state)
        open_folder(folder, state)


def _clock_from(seconds: float) -> Callable[[], float]:
    began = time.perf_counter()
    return lambda: seconds + time.perf_counter() - began
