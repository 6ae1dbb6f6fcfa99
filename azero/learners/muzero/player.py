"""A checkpoint of MuZero as a player."""

from azero.agents.network import NetworkAgent
from azero.agents.search_options import describe_search
from azero.games.game import Game
from azero.learners.muzero.model import LearnedModel
from azero.learners.muzero.network import new_network
from azero.learners.muzero.runtime import MuZeroEvaluator
from azero.learners.muzero.settings import require_playable
from azero.net.runtimes.evaluator import NetworkEvaluator, exact_runtime
from azero.search.config import SearchConfig, SearchRules
from azero.search.search import Search

_WITHOUT_RULES = {"solver": False, "forced_moves": False, "score_weight": 0.0}


class MuZeroAgent(NetworkAgent):
    """Searches in its learned model, whatever aids the settings ask for."""

    new_network = staticmethod(new_network)

    @staticmethod
    def describe(rules: SearchRules, simulations: int, game: Game) -> str:
        words = describe_search(rules.changed(**_WITHOUT_RULES), simulations, game)
        return f"{words}, in a learned model" if simulations else words

    def make_search(self, game: Game, config: SearchConfig) -> tuple[Search, NetworkEvaluator]:
        require_playable(game)
        runtime = exact_runtime(self.checkpoint.about.network, self.device)
        evaluator = MuZeroEvaluator(self.checkpoint, game, self.device, runtime)
        return Search(LearnedModel(evaluator), config.changed(**_WITHOUT_RULES)), evaluator
