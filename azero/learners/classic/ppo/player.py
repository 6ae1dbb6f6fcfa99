"""The player that PPO trains. It needs no Stable-Baselines3."""

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.classic.perceptron import PerceptronAgent
from azero.net.checkpoint import Checkpoint


def ppo_player(checkpoint: Checkpoint) -> PerceptronAgent:
    """Return tanh layers on the game's own encoding."""
    return PerceptronAgent(checkpoint.weights, _planes, np.tanh)


def _planes(game: Game, states: Array) -> Array:
    return game.encode_batch(states, features=False)
