"""The players that REINFORCE and PPO train: plain layers, run in NumPy."""

import numpy as np

from azero.agents.agent import Agent, Analysis, greedy
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint


def signed_cells(game: Game, states: Array) -> Array:
    """Return float32[B, cells]: +1 for the mover's stones, -1 for the opponent's, 0 if empty."""
    stones = np.array([game.stones(state).ravel() for state in states])
    for_first = np.where(stones == 1, 1, -1) * (stones != 0)
    return (for_first * game.survey(states).sign[:, None]).astype(np.float32)


class PerceptronAgent(Agent):
    """Plays the likeliest legal move.

    The weights are those of a torch Sequential: `0.weight`, `0.bias`, `2.weight` and so on.
    REINFORCE has ReLU on `signed_cells`; PPO has tanh on the game's flattened encoding.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weights, self.ppo = checkpoint.weights, checkpoint.about.learner == "ppo"

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        return self.analyze(game, states, rng).actions

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        self.work += len(states) * game.board.cells
        x = game.encode_batch(states, False) if self.ppo else signed_cells(game, states)
        x, layer = x.reshape(len(states), -1), 0
        while f"{layer}.weight" in self.weights:
            if layer:
                x = np.tanh(x) if self.ppo else np.maximum(x, 0)
            x = x @ self.weights[f"{layer}.weight"].T + self.weights[f"{layer}.bias"]
            layer += 2
        return greedy(game, states, x)
