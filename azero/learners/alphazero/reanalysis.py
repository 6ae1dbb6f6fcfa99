"""Let a user's Replay search old positions again."""

from collections.abc import Sequence

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.alphazero.buffer import ReplayBuffer
from azero.learners.learner import Iteration
from azero.net.runtimes.evaluator import load_evaluator
from azero.search.general_model import model_of
from azero.search.result import SearchResult
from azero.search.search import Search


def rewrite(buffer: ReplayBuffer, games: Sequence[Game], iteration: Iteration) -> int:
    """Offer each board's samples to `Replay.rewrite`. Return the evaluations that it cost."""
    searches = [_Reanalysis(buffer, game, iteration) for game in games]
    for search in searches:
        if samples := buffer.samples.get(str(search.game.board)):
            buffer.replay.rewrite(samples, search.game, search, search.rng)
            buffer.require_whole(samples, "rewrite")
    return sum(search.evaluations for search in searches)


class _Reanalysis:
    """Searches as self-play does, but in this process and in fp32."""

    def __init__(self, buffer: ReplayBuffer, game: Game, iteration: Iteration) -> None:
        self.config, self.game, self.network = buffer.config, game, iteration.network
        self.rng, self.evaluations = iteration.rng("rewrite", str(game.board)), 0

    def __call__(self, states: Array) -> SearchResult:
        rules = self.config.search
        evaluator = load_evaluator(self.network, self.game, self.config.device)
        found = Search(model_of(self.game, evaluator, rules), rules).run(states, rng=self.rng)
        self.evaluations += evaluator.evaluations
        return found
