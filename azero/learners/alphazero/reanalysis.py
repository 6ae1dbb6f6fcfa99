"""Let a user's Replay search old positions again."""

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.alphazero.actors import Actors
from azero.learners.alphazero.buffer import ReplayBuffer
from azero.learners.learner import Iteration
from azero.search.result import SearchResult
from azero.search.search import Search


def rewrite(buffer: ReplayBuffer, actors: Actors, iteration: Iteration) -> int:
    """Offer each board's samples to `Replay.rewrite`. Return the evaluations that it cost."""
    searches = [_Reanalysis(actors, game, iteration) for game in actors.games]
    for search in searches:
        if samples := buffer.samples.get(str(search.game.board)):
            buffer.replay.rewrite(samples, search.game, search, search.rng)
            buffer.require_whole(samples, "rewrite")
    return sum(search.evaluations for search in searches)


class _Reanalysis:
    """Searches as self-play does, but in this process, and never in int8."""

    def __init__(self, actors: Actors, game: Game, iteration: Iteration) -> None:
        self.actors, self.game, self.network = actors, game, iteration.network
        self.rng, self.evaluations = iteration.rng("rewrite", str(game.board)), 0

    def __call__(self, states: Array) -> SearchResult:
        config = self.actors.config
        model, evaluator = self.actors.load_model(self.network, self.game, config, None)
        found = Search(model, config.search).run(states, rng=self.rng)
        self.evaluations += evaluator.evaluations
        return found
