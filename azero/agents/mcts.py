"""`mcts:N`: plain UCT with random rollouts, and no knowledge beyond the rules."""

import numpy as np

from azero.agents.agent import Agent, Analysis
from azero.agents.network import analysis_by_search
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import random_ends
from azero.search.config import SearchConfig
from azero.search.game_model import GameModel
from azero.search.general_model import model_of
from azero.search.search import Search


class MctsAgent(Agent):
    """Plays the most visited move after `rollouts` simulations. Ties fall at random."""

    repeatable = False

    def __init__(self, rollouts: int) -> None:
        self.config = SearchConfig(
            name="uct", simulations=rollouts, solver=False, forced_moves=False, cache=False
        )

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        self.work += self.config.simulations * len(states) * game.board.cells
        return Search(self._model(game, rng), self.config).run(states).actions

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        return analysis_by_search(game, Search(self._model(game, rng), self.config), states)

    def _model(self, game: Game, rng: Rng) -> GameModel:
        return model_of(game, _RolloutEvaluator(game, rng), self.config)


class _RolloutEvaluator:
    """Values a state by one random game from it, and orders its moves at random."""

    def __init__(self, game: Game, rng: Rng) -> None:
        self.game, self.rng = game, rng

    def __call__(self, states: Array) -> tuple[Array, Array]:
        game = self.game
        logits = self.rng.random((len(states), game.actions), np.float32)
        gains = game.returns_batch(random_ends(game, states, self.rng)) - game.returns_batch(states)
        in_turn = game.seats_from(game.survey(states).player)
        values = np.take_along_axis(gains, in_turn, axis=1) / np.float32(game.return_scale)
        return logits, values if game.rival_returns else values[:, 0]
