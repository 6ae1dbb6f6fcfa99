"""Let a worker compile the search, while this process loads torch and compiles all else."""

from functools import partial

import numpy as np

from azero.base.arrays import Array
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.run.config import RunConfig
from azero.search.config import SearchConfig
from azero.search.general_model import model_of
from azero.search.search import Search
from azero.workers.pool import Pool
from azero.workers.workers import Workers


def start_compiling(config: RunConfig, workers: Workers) -> None:
    """Nobody waits for this job: the warm-up takes what it finds on disk, and names any fault.

    Only a local worker shares that disk, and only azero's own kernels are kept there.
    """
    if isinstance(workers, Pool) and config.learner == "alphazero" and not config.game.target:
        search = SearchConfig(name=config.model_dump()["search"]["name"], simulations=4)
        workers.submit(partial(_search_once, make_games(config.game, config.boards)[0], search))


def _search_once(game: Game, config: SearchConfig) -> None:
    def evaluate(states: Array) -> tuple[Array, Array]:
        values = np.zeros((len(states), 1 + game.rival_returns), np.float32)
        return np.zeros((len(states), game.actions), np.float32), values

    Search(model_of(game, evaluate, config), config).run(game.start_batch(2))
