"""A checkpoint as a player, with search or without."""

from azero.agents.agent import Agent, Analysis, greedy
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.evaluator import Evaluator, load_evaluator
from azero.search.config import SearchConfig, SearchRules
from azero.search.search import Search


class NetworkAgent(Agent):
    """Searches with the network. With 0 simulations it plays the network's best legal move."""

    def __init__(
        self, checkpoint: Checkpoint, simulations: int, rules: SearchRules, device: str = "cpu"
    ) -> None:
        self.checkpoint, self.simulations = checkpoint, simulations
        self.rules, self.device = rules, device
        self._loaded: tuple[Game, Evaluator, Search] | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        if not self.simulations:
            return self.analyze(game, states, rng).actions
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        return self._load(game)[1].best(states).actions

    def act_by(
        self, deadline: float, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Array:
        if not self.simulations:
            return self.act(game, states, rng)
        return self._load(game)[1].best_by(deadline, states).actions

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        evaluator, search = self._load(game)
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        if self.simulations:
            return Analysis(*search.analyze(states))
        return greedy(game, states, *evaluator(states))

    def close(self) -> None:
        self._loaded = None

    def _load(self, game: Game) -> tuple[Evaluator, Search]:
        if self._loaded is None or self._loaded[0] is not game:
            evaluator = load_evaluator(self.checkpoint, game, self.device)
            config = SearchConfig.of(self.rules, max(1, self.simulations))
            self._loaded = game, evaluator, Search(game, evaluator, config)
        return self._loaded[1:]
