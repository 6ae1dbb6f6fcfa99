"""A checkpoint as a player, with search or without."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from azero.agents.agent import Agent, Analysis, History, greedy
from azero.agents.settings import describe_search
from azero.base.arrays import Array, Rng
from azero.games.abilities import Variants
from azero.games.game import Game
from azero.inference.evaluator import Evaluator, NetworkEvaluator
from azero.inference.load import load_evaluator
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.search.game_model import model_of
from azero.search.node import Node
from azero.search.result import best_line
from azero.search.search import Search
from azero.search.settings import SearchConfig, SearchRules
from azero.search.timed import keep_searching, search_until

if TYPE_CHECKING:
    from torch import nn


class _Loaded(NamedTuple):
    game: Game
    search: Search
    evaluator: NetworkEvaluator


class NetworkAgent(Agent):
    """Searches with the network. With 0 simulations it plays the network's best legal move."""

    def __init__(
        self, checkpoint: Checkpoint, simulations: int, rules: SearchRules, device: str = "cpu"
    ) -> None:
        self.checkpoint, self.simulations = checkpoint, simulations
        self.rules, self.device = rules, device
        self._loaded: _Loaded | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        if not self.simulations:
            self.work += len(states) * game.board.cells
            return self._without_search(game, states).actions
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        return self._load(game).search.run(states).actions

    def act_by(
        self, deadline: float, game: Game, states: Array, rng: Rng, history: History = None
    ) -> Array:
        if not self.simulations:
            return self.act(game, states, rng)
        return search_until(self._load(game).search, deadline, states).actions

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        _, search, evaluator = self._load(game)
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        if self.simulations:
            analysis = analysis_by_search(game, search, states)
        else:
            analysis = self._without_search(game, states)
        if self.simulations and search.config.score_weight_in(game):
            chances = self._search_to_win(game).run(states, thorough=True).values
            analysis = replace(analysis, values=chances)
        return replace(analysis, count=evaluator.foreseen_count(states))

    def deepen(self, game: Game, state: Array, seconds: float) -> Iterator[Node]:
        """Search one state until its tree is full, and yield the root every so many `seconds`.

        Its values are chances of winning, whatever the score.
        """
        for result in keep_searching(self._search_to_win(game), state.reshape(1, -1), seconds):
            yield result.roots[0]

    def line_after(self, game: Game, state: Array, root: Node, action: int) -> list[int]:
        """Return the play that one of its trees expects, starting with `action`."""
        return best_line(game, self._load(game).search.config, state, root, action)

    def tree(self, game: Game, state: Array) -> Node:
        """Search one state as `analyze` does, and return the root of its tree."""
        return self._load(game).search.run(state.reshape(1, -1), thorough=True).roots[0]

    @staticmethod
    def describe(rules: SearchRules, simulations: int, game: Game) -> str:
        return describe_search(rules, simulations, game)

    @staticmethod
    def new_network(config: NetConfig, game: Game, seed: int) -> "nn.Module":
        from azero.net.networks import new_network

        return new_network(config, game, seed)

    def module(self, game: Game) -> "nn.Module":
        """Return a copy of its network, on the CPU and in eval mode."""
        from azero.net.networks import load_weights

        network = self.new_network(self.checkpoint.network, game, seed=0)
        return load_weights(network, self.checkpoint.weights).eval()

    def close(self) -> None:
        self._loaded = None

    def make_search(self, game: Game, config: SearchConfig) -> tuple[Search, NetworkEvaluator]:
        evaluator = load_evaluator(self.checkpoint, game, self.device)
        return Search(model_of(game, self._adapted(game, evaluator), config), config), evaluator

    def _adapted(self, game: Game, evaluator: NetworkEvaluator) -> Evaluator:
        if not isinstance(game, Variants):
            return evaluator
        return game.adapt_evaluator(evaluator, self.checkpoint.about.game.arguments)

    def _without_search(self, game: Game, states: Array) -> Analysis:
        return greedy(game, states, *self._adapted(game, self._load(game).evaluator)(states))

    def _search_to_win(self, game: Game) -> Search:
        """Return its search, but with values that the size of a lead does not enter."""
        _, search, evaluator = self._load(game)
        if not search.config.score_weight_in(game):
            return search
        config = search.config.changed(score_weight=0.0)
        return Search(model_of(game, self._adapted(game, evaluator), config), config)

    def _load(self, game: Game) -> _Loaded:
        if self._loaded is None or self._loaded.game is not game:
            config = SearchConfig.of(self.rules, max(1, self.simulations))
            self._loaded = _Loaded(game, *self.make_search(game, config))
        return self._loaded


def analysis_by_search(game: Game, search: Search, states: Array) -> Analysis:
    """Search even forced moves in full. A single state also gets its best line."""
    result = search.run(states, thorough=True)
    line = []
    if len(states) == 1:
        line = best_line(game, search.config, states[0], result.roots[0], int(result.actions[0]))
    return Analysis(result.actions, result.dense_policy(game.actions), result.values, line)
