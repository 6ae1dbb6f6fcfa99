"""The training loop."""

import copy
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.config.resuming import own_classes
from azero.learners.learner import DivergedError, Iteration, Learner, Metrics, checked_metrics
from azero.run.callbacks import Callbacks
from azero.run.evaluation.judge import NOT_DUE, Judge
from azero.run.folder import commit, open_folder
from azero.run.state import State
from azero.run.tracking.tracker import Tracker

_PATIENCE = 0.5
"""Seconds, for an iteration that is being judged when the run is stopped."""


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


class _Learned(NamedTuple):
    """What an iteration's learning has led to."""

    weights: dict[str, Array]
    learner_state: dict[str, Array]
    metrics: Metrics
    goal_reached: bool
    seconds: float

    def put_into(self, state: State) -> None:
        progress = state.progress
        state.latest_weights, state.learner_state = self.weights, self.learner_state
        metrics = dict(self.metrics)
        progress.iteration += 1
        progress.evaluations += int(metrics.pop("evaluations", 0))
        progress.goal_reached = self.goal_reached
        progress.seconds = self.seconds
        progress.row = {"iteration": progress.iteration, "evaluations": progress.evaluations}
        progress.row |= metrics


class _Finisher(AbstractContextManager["_Finisher"]):
    """Judges, stores and logs each iteration. If no result can tell, the next ones run meanwhile.

    The learner's writer then does that work in its thread, which has `state` to itself.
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
        self._judges_beside = learner.may_lead > 0 and not (decides or own_classes(config))
        self._unjudged = replace(state, progress=copy.deepcopy(state.progress))
        """The run as the learner sees it, while the judge is behind."""
        self._judging = deque[Future[None]]()
        self._storing = deque[Future[None]]()
        self._writer = learner.setup.writer
        if learner.may_lead:
            self._writer.start()

    def finish(self, metrics: Metrics) -> Iteration | None:
        """Take over an iteration that was just learned. Return the next, if there is one."""
        state, learner = self._state, self._learner
        behind = learner.may_lead - 1 if self._judges_beside else 0
        began = self._clock()
        _wait(self._judging, behind)
        metrics["time/judging_seconds"] = self._clock() - began
        _wait(self._storing, behind)
        weights = _finite(learner.weights(), metrics)
        learned = _Learned(weights, learner.state(), metrics, learner.goal_reached, self._clock())
        if self._judges_beside:
            learned.put_into(self._unjudged)
            following = _next_iteration(self._unjudged)
            self._judging.append(self._writer.write(partial(self._assess, learned)))
        else:
            self._assess(learned)
            state.progress.row["time/judging_seconds"] = self._clock() - learned.seconds
            self._callbacks.call(state, learner)
            following = _next_iteration(state)
        self._writer.write(partial(commit, self._folder, state))
        learner.tidy()
        self._storing.append(self._writer.write(self._log))
        return following

    def _assess(self, learned: _Learned) -> None:
        state, progress = self._state, self._state.progress
        learned.put_into(state)
        _require_an_end(state)
        progress.row |= self._judge.assess(state)
        overlapped = self._judges_beside and progress.spent(state.config) < 1
        seconds = learned.seconds if overlapped else self._clock()
        progress.row |= {"time/seconds": seconds, "time/gate_seconds": progress.gate_seconds}

    def _log(self) -> None:
        state = self._state
        self._tracker.log(state.progress.row, state.progress.spent(state.config))

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        """Let the last iterations be stored. After Ctrl-C, do not wait for their matches."""
        try:
            if kind is None:
                _wait(self._storing, 0)
            elif issubclass(kind, Exception):
                wait(self._storing)
        finally:
            if wait(self._judging, _PATIENCE).not_done:
                self._learner.setup.workers.close()
            self._writer.stop()


def _wait(works: deque[Future[None]], unfinished: int) -> None:
    """Wait until only so many are left, and raise any error."""
    while len(works) > unfinished:
        works[0].result()
        works.popleft()  # only now, as Ctrl-C may come during the wait


def _finite(weights: dict[str, Array], metrics: Metrics) -> dict[str, Array]:
    numbers = [*weights.values(), np.array(list(metrics.values()))]
    if not all(np.isfinite(array).all() for array in numbers):
        raise DivergedError
    return weights


def _require_an_end(state: State) -> None:
    config, progress = state.config, state.progress
    endless = not (config.budget.minutes or config.budget.iterations or progress.evaluations)
    if endless and progress.iteration > 1:
        raise InputError(
            f"{config.learner} reports no evaluations, so budget.evaluations would never be "
            "spent. Return them from learn, or set budget.iterations or budget.minutes."
        )


def _clock_from(seconds: float) -> Callable[[], float]:
    began = time.perf_counter()
    return lambda: seconds + time.perf_counter() - began
