"""The player that REINFORCE trains."""

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.classic.perceptron import PerceptronAgent
from azero.net.checkpoint import Checkpoint


def signed_cells(game: Game, states: Array) -> Array:
    """Return float32[B, cells]: +1 for the mover's stones, -1 for the opponent's, 0 if empty."""
    stones = np.array([game.stones(state).ravel() for state in states])
    for_first = np.where(stones == 1, 1, -1) * (stones != 0)
    return (for_first * game.survey(states).sign[:, None]).astype(np.float32)


def reinforce_player(checkpoint: Checkpoint) -> PerceptronAgent:
    """Return ReLU layers on the signed cells."""
    return PerceptronAgent(checkpoint.weights, signed_cells, _relu)


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)
