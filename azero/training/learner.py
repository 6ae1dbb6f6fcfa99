"""The Learner contract: what the training loop knows about a learning algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from azero.arena.panel import Panel
from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.net.checkpoint import Checkpoint
from azero.training.config import TrainConfig


class DivergedError(AzeroError):
    """The loss or the weights are no longer finite."""

    def __str__(self) -> str:
        return (
            "the loss is no longer a finite number. The last good checkpoint is kept. Start a new "
            "run from it with init_from, and a lower optimizer.lr (or reinforce.lr, or ppo.lr)."
        )


@dataclass(frozen=True)
class Lesson:
    """What one iteration of learning did."""

    metrics: dict[str, float]
    evaluations: int
    """Positions that the learner's model evaluated while it played."""
    work: int
    """Its effort, in the gate's unit (see `Agent.work`). The gate spends a share of it."""
    goal_reached: bool = False
    """Whether it has met a goal of its own, which `budget.until_perfect` accepts too."""


class Learner(ABC):
    """Learns one iteration at a time. Its randomness derives from the seed and the iteration."""

    @abstractmethod
    def learn(self, iteration: int, progress: float, best: Checkpoint) -> Lesson:
        """Play and learn. `progress` is the share of the budget that is spent."""

    @abstractmethod
    def weights(self) -> dict[str, Array]:
        """Return a copy of what a checkpoint needs in order to play."""

    @abstractmethod
    def memory(self) -> dict[str, Array]:
        """Return all else that it needs in order to go on exactly."""

    @abstractmethod
    def restore(self, weights: Mapping[str, Array], memory: Mapping[str, Array]) -> list[str]:
        """Go on from `weights` and `memory`, which may be empty. Return any warnings."""

    def tidy(self) -> None:  # noqa: B027
        """Delete its files that the stored `memory` no longer needs."""


MakeLearner = Callable[[TrainConfig, Panel], Learner]
"""Builds a learner from a run's complete settings. The panel has the games and the workers."""


def game_metrics(results: Sequence[float], plies: int) -> dict[str, float]:
    """Sum up an iteration's games, from their results for the first player and all their moves."""
    seats = {"first_wins": 1, "draws": 0, "second_wins": -1}
    return {
        "selfplay/games": len(results),
        "selfplay/game_length": plies / len(results),
        **{
            f"selfplay/{key}": results.count(result) / len(results) for key, result in seats.items()
        },
    }
