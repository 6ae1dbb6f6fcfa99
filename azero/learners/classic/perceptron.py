"""The players that REINFORCE and PPO train: plain layers, run in NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from azero.agents.agent import Agent, Analysis, History, greedy
from azero.base.arrays import Array, Rng
from azero.games.game import Game


@dataclass(eq=False)
class PerceptronAgent(Agent):
    """Plays the likeliest legal move.

    The weights are those of a torch Sequential: `0.weight`, `0.bias`, `2.weight` and so on.
    """

    weights: Mapping[str, Array]
    inputs: Callable[[Game, Array], Array]
    activation: Callable[[Array], Array]

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        return self.analyze(game, states, rng).actions

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        self.work += len(states) * game.board.cells
        x = self.inputs(game, states).reshape(len(states), -1)
        layer = 0
        while f"{layer}.weight" in self.weights:
            if layer:
                x = self.activation(x)
            x = x @ self.weights[f"{layer}.weight"].T + self.weights[f"{layer}.bias"]
            layer += 2
        return greedy(game, states, x)
