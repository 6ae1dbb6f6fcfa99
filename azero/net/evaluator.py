"""Evaluators: a batch of states in, logits and values out."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import random_results
from azero.net.checkpoint import Checkpoint

if TYPE_CHECKING:
    from azero.net.torch_evaluator import TorchEvaluator


class Evaluator(Protocol):
    """What search asks about its leaves. It hides the device, the runtime and the cache."""

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """Return logits, float32[B, actions], and each mover's value, float32[B] in [-1, 1]."""


def load_evaluator(checkpoint: Checkpoint, game: Game, device: str) -> "TorchEvaluator":
    """Return the evaluator for a checkpoint's network. Processes that need none skip torch."""
    from azero.net.torch_evaluator import TorchEvaluator

    return TorchEvaluator(checkpoint, game, device)


class RolloutEvaluator:
    """Values a state by one random game from it, and orders its moves at random."""

    def __init__(self, game: Game, rng: Rng) -> None:
        self.game, self.rng = game, rng

    def __call__(self, states: Array) -> tuple[Array, Array]:
        logits = self.rng.random((len(states), self.game.actions), np.float32)
        return logits, random_results(self.game, states, self.rng) * self.game.survey(states).sign
