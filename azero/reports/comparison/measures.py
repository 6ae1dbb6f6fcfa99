"""What runs are compared on: their playing strength, or a metric that they logged."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.reports.comparison.groups import conditions, with_defaults
from azero.run.tracking.metrics import RunData

STRENGTH = "strength"
TIME = "time/seconds"
EVALUATIONS = "evaluations"
FLOPS = "flops"
AXES = {
    TIME: ("time", "Wall time (seconds)"),
    EVALUATIONS: ("evaluations", "Network evaluations"),
    FLOPS: ("FLOPs", "Training compute (FLOPs, self-play included)"),
}
"""Each has a word for captions and names, and a label. Only strength is known by FLOPs."""
USUAL_METRICS = {
    "probe/score": "Score against the probe's opponents",
    "probe/elo": "Elo above the probe's opponents",
    "exam/mistake_rate": "Mistakes without search",
    "loss/policy": "Policy loss",
    "loss/value": "Value loss",
}
_LOWER_IS_BETTER = re.compile(r"^loss/|_loss$|mistake|error|false_|seconds$")
_GAME_SPREAD = {"probe/score": 0.5, "probe/elo": 347.0}
"""The standard deviation that one game between equals gives these metrics."""


class Measure(ABC):
    """A number that is known at some points of each run."""

    name: str
    label: str
    unit = ""
    """Follows a difference in a sentence."""
    decimals = 3
    lower_is_better = False
    games = 0
    """How many games each run's end rests on, where the user can ask for more."""

    def __init__(self) -> None:
        self.obstacles: list[str] = []
        """Why some runs could not be measured."""
        self.warnings: list[str] = []
        self.notes: list[str] = []

    @abstractmethod
    def series(self, run: RunData, axis: str) -> tuple[Array, Array]:
        """Return a run's points on one of `AXES`, or by iteration."""

    @abstractmethod
    def conditions(self, run: RunData) -> str:
        """Say how a run was measured, or nothing if it was not. Only equal conditions compare."""

    @abstractmethod
    def covariance(self, runs: Sequence[RunData]) -> Array:
        """Return what the luck of the games adds to the ends of runs with equal conditions."""

    def learned(self, run: RunData) -> bool | None:
        """Tell whether a run ended stronger than it began, if that is known."""
        learning = (run.summary or {}).get("learning")
        return bool(learning.get("learned")) if isinstance(learning, dict) else None

    def spelled(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}"


class Metric(Measure):
    """A key of `metrics.jsonl`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.label = USUAL_METRICS.get(name, name)
        self.lower_is_better = bool(_LOWER_IS_BETTER.search(name))

    def spelled(self, value: float) -> str:
        return super().spelled(value) if abs(value) < 100 else f"{value:.0f}"

    def series(self, run: RunData, axis: str) -> tuple[Array, Array]:
        return run.series(self.name, axis)

    def conditions(self, run: RunData) -> str:
        return conditions(run, self.name) if self.name in run.numbers else ""

    def covariance(self, runs: Sequence[RunData]) -> Array:
        games = with_defaults(runs[0])["probe.games"]
        known = self.name in _GAME_SPREAD and isinstance(games, int) and games > 0
        return np.eye(len(runs)) * (_GAME_SPREAD[self.name] ** 2 / games if known else 0)
