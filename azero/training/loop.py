"""The training loop."""

import time
from collections.abc import Callable
from pathlib import Path

from azero.tracking.tracker import Tracker
from azero.training.folder import commit
from azero.training.judge import Judge
from azero.training.learner import Learner
from azero.training.state import State


def run_iterations(
    folder: Path, state: State, learner: Learner, judge: Judge, tracker: Tracker
) -> None:
    """Learn, judge and store, until the budget is spent. `state` follows along."""
    config, progress = state.config, state.progress
    clock = _clock_from(progress.seconds)
    while (spent := progress.spent(config)) < 1:
        lesson = learner.learn(progress.iteration + 1, spent, state.best)
        state.latest_weights, state.memory = learner.weights(), learner.memory()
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


def _clock_from(seconds: float) -> Callable[[], float]:
    began = time.perf_counter()
    return lambda: seconds + time.perf_counter() - began
