"""The training loop."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from azero.base.errors import InputError
from azero.learners.learner import DivergedError, Iteration, Learner, checked_metrics
from azero.run.callbacks import Callbacks
from azero.run.evaluation.judge import NOT_DUE, Judge
from azero.run.folder import commit, open_folder
from azero.run.state import State
from azero.run.tracking.metrics import Row
from azero.run.tracking.tracker import Tracker


def run_iterations(
    folder: Path, state: State, learner: Learner, judge: Judge, tracker: Tracker
) -> None:
    """Learn, judge and store, until the budget is spent. `state` follows along."""
    progress = state.progress
    callbacks = Callbacks(state, learner)
    clock = _clock_from(progress.row.get("time/seconds", 0.0))
    while progress.spent(state.config) < 1:
        progress.row = _learn(state, learner)
        progress.seconds = clock()
        progress.row |= judge.assess(state)
        progress.row["time/judging_seconds"] = clock() - progress.seconds
        progress.row |= {"time/seconds": clock(), "time/gate_seconds": progress.gate_seconds}
        callbacks.call(state, learner)
        commit(folder, state)
        learner.tidy()
        tracker.log(progress.row, progress.spent(state.config))
    if progress.row["gate/verdict"] == NOT_DUE:  # resumed with a budget that is spent already
        progress.row |= judge.assess(state)
        open_folder(folder, state)


def _learn(state: State, learner: Learner) -> Row:
    config, progress = state.config, state.progress
    network = state.best if config.gate.strict else state.latest
    spent = progress.spent(config)
    iteration = Iteration(
        progress.iteration + 1, spent, network, config.seed, progress.pace(config)
    )
    metrics = checked_metrics(learner.learn(iteration), learner)
    state.latest_weights, state.learner_state = learner.weights(), learner.state()
    numbers = [*state.latest_weights.values(), np.array(list(metrics.values()))]
    if not all(np.isfinite(array).all() for array in numbers):
        raise DivergedError
    progress.iteration += 1
    progress.evaluations += int(metrics.pop("evaluations", 0))
    progress.goal_reached = learner.goal_reached
    endless = not (config.budget.minutes or config.budget.iterations or progress.evaluations)
    if endless and progress.iteration > 1:
        raise InputError(
            f"{config.learner} reports no evaluations, so budget.evaluations would never be "
            "spent. Return them from learn, or set budget.iterations or budget.minutes."
        )
    return {"iteration": progress.iteration, "evaluations": progress.evaluations, **metrics}


def _clock_from(seconds: float) -> Callable[[], float]:
    began = time.perf_counter()
    return lambda: seconds + time.perf_counter() - began
