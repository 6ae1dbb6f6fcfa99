"""The training loop."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from azero.base.errors import InputError
from azero.config.resuming import own_classes
from azero.learners.learner import DivergedError, Iteration, Learner, Metrics, checked_metrics
from azero.run.callbacks import Callbacks
from azero.run.evaluation.judge import NOT_DUE, Judge
from azero.run.folder import commit, open_folder
from azero.run.state import State
from azero.run.tracking.tracker import Tracker


def run_iterations(
    folder: Path, state: State, learner: Learner, judge: Judge, tracker: Tracker
) -> None:
    """Learn, judge and store, until the budget is spent. `state` follows along."""
    with _Finisher(folder, state, learner, judge, tracker) as finisher:
        iteration = _next_iteration(state)
        while iteration:
            metrics = checked_metrics(learner.learn(iteration), learner)
            iteration = finisher.finish(metrics)
    if state.progress.row["gate/verdict"] == NOT_DUE:  # resumed with a budget that is spent already
        state.progress.row |= judge.assess(state)
        open_folder(folder, state)


def _next_iteration(state: State) -> Iteration | None:
    config, progress = state.config, state.progress
    spent = progress.spent(config)
    if spent >= 1:
        return None
    network = state.best if config.gate.strict else state.latest
    return Iteration(progress.iteration + 1, spent, network, config.seed, progress.pace(config))


class _Finisher(AbstractContextManager["_Finisher"]):
    """Judges, stores and logs each iteration. If no result can tell, the next runs meanwhile.

    The learner's writer then does that work in its thread, and has `state` to itself until `finish`
    is called again.
    """

    def __init__(
        self, folder: Path, state: State, learner: Learner, judge: Judge, tracker: Tracker
    ) -> None:
        self._folder = folder
        self._state = state
        self._learner = learner
        self._judge = judge
        self._tracker = tracker
        self._callbacks = Callbacks(state, learner)
        self._clock = _clock_from(state.progress.row.get("time/seconds", 0.0))
        config = state.config
        decides = config.gate.strict or judge.can_prove
        # A callback must see the verdict, and a user's code may not be fit for two threads.
        self._judges_beside = learner.stores_beside and not (decides or own_classes(config))
        self._writer = learner.setup.writer
        self._judged: Future[None] | None = None
        self._logged: Future[None] | None = None
        if learner.stores_beside:
            self._writer.start()

    def finish(self, metrics: Metrics) -> Iteration | None:
        """Take over an iteration that was just learned. Return the next, if there is one."""
        state, learner = self._state, self._learner
        began = self._clock()
        _wait_for(self._judged)
        held_up = self._clock() - began
        _wait_for(self._logged)
        _take_over(state, learner, metrics)
        progress = state.progress
        progress.seconds = self._clock()
        progress.row["time/judging_seconds"] = held_up
        if self._judges_beside:
            following = _next_iteration(state)
            self._judged = self._writer.write(self._assess)
        else:
            self._assess()
            progress.row["time/judging_seconds"] = self._clock() - progress.seconds
            self._callbacks.call(state, learner)
            following = _next_iteration(state)
        self._writer.write(partial(commit, self._folder, state))
        learner.tidy()
        self._logged = self._writer.write(self._log)
        return following

    def _assess(self) -> None:
        progress = self._state.progress
        progress.row |= self._judge.assess(self._state)
        progress.row |= {"time/seconds": self._clock(), "time/gate_seconds": progress.gate_seconds}

    def _log(self) -> None:
        state = self._state
        self._tracker.log(state.progress.row, state.progress.spent(state.config))

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        """Let the last iteration be stored. After Ctrl-C, do not wait for its matches."""
        try:
            if kind is None or issubclass(kind, Exception):
                _wait_for(self._logged, quietly=kind is not None)
        finally:
            if self._judged and not self._judged.done():
                self._learner.setup.workers.close()
            self._writer.stop()


def _wait_for(work: Future[None] | None, quietly: bool = False) -> None:
    if work and (error := work.exception()) and not quietly:
        raise error


def _take_over(state: State, learner: Learner, metrics: Metrics) -> None:
    """Put what an iteration has learned into `state`."""
    config, progress = state.config, state.progress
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
    progress.row = {"iteration": progress.iteration, "evaluations": progress.evaluations, **metrics}


def _clock_from(seconds: float) -> Callable[[], float]:
    began = time.perf_counter()
    return lambda: seconds + time.perf_counter() - began
