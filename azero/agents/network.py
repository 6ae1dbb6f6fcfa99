"""A checkpoint as a player, with search or without."""

from collections.abc import Iterator
from dataclasses import replace

from azero.agents.agent import Agent, Analysis, greedy
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.runtimes.evaluator import NetworkEvaluator, exact_runtime, load_evaluator
from azero.search.clocked import keep_searching, search_until
from azero.search.config import SearchConfig, SearchRules
from azero.search.game_model import GameModel
from azero.search.general_model import model_of
from azero.search.line import best_line
from azero.search.node import Node
from azero.search.search import Search


class NetworkAgent(Agent):
    """Searches with the network. With 0 simulations it plays the network's best legal move."""

    def __init__(
        self, checkpoint: Checkpoint, simulations: int, rules: SearchRules, device: str = "cpu"
    ) -> None:
        self.checkpoint, self.simulations = checkpoint, simulations
        self.rules, self.device = rules, device
        self._loaded: tuple[GameModel, Search, NetworkEvaluator] | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        if not self.simulations:
            self.work += len(states) * game.board.cells
            return greedy(game, states, *self._load(game)[2](states)).actions
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        return self._load(game)[1].run(states).actions

    def act_by(
        self, deadline: float, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Array:
        if not self.simulations:
            return self.act(game, states, rng)
        return search_until(self._load(game)[1], deadline, states).actions

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        model, search, evaluator = self._load(game)
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        if self.simulations:
            analysis = analysis_by_search(model, search, states)
        else:
            analysis = greedy(game, states, *evaluator(states))
        return replace(analysis, count=evaluator.foreseen_count(states))

    def deepen(self, game: Game, state: Array, seconds: float) -> Iterator[Node]:
        """Search one state until its tree is full, and yield the root every so many `seconds`."""
        for found in keep_searching(self._load(game)[1], state.reshape(1, -1), seconds):
            yield found.roots[0]

    def line_after(self, game: Game, root: Node, action: int) -> list[int]:
        """Return the play that one of its trees expects, starting with `action`."""
        return best_line(self._load(game)[0], root, action)

    def tree(self, game: Game, state: Array) -> Node:
        """Search one state as `analyze` does, and return the root of its tree."""
        return self._load(game)[1].run(state.reshape(1, -1), thorough=True).roots[0]

    def close(self) -> None:
        self._loaded = None

    def _load(self, game: Game) -> tuple[GameModel, Search, NetworkEvaluator]:
        if self._loaded is None or self._loaded[0].game is not game:
            runtime = exact_runtime(self.checkpoint.about.network, self.device)
            evaluator = load_evaluator(self.checkpoint, game, self.device, runtime)
            config = SearchConfig.of(self.rules, max(1, self.simulations))
            model = model_of(game, evaluator, config)
            self._loaded = model, Search(model, config), evaluator
        return self._loaded


def analysis_by_search(model: GameModel, search: Search, states: Array) -> Analysis:
    """Search even forced moves in full. A single state also gets its best line."""
    found = search.run(states, thorough=True)
    line = best_line(model, found.roots[0], int(found.actions[0])) if len(states) == 1 else []
    return Analysis(found.actions, found.dense_policy(model.actions), found.values, line)
