"""Let the workers start and compile the search, while this process compiles all else."""

import importlib
from functools import partial

import numpy as np

from azero.base.arrays import Array
from azero.config.settings import RunConfig
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.net.settings import NetConfig
from azero.search.game_model import model_of
from azero.search.search import Search
from azero.search.settings import SearchConfig
from azero.workers.pool import Pool
from azero.workers.workers import Workers


def start_compiling(config: RunConfig, workers: Workers) -> None:
    """Nobody waits for these jobs: the warm-up takes what it finds on disk, and names any fault.

    Only a local worker shares that disk, and only azero's own kernels are kept there.
    """
    if not isinstance(workers, Pool) or config.learner != "alphazero" or config.game.target:
        return
    game, rule = make_games(config.game, config.boards)[0], config.model_dump()["search"]["name"]
    search = SearchConfig(name=rule, simulations=4, forced_moves=False)
    workers.submit(partial(_search_once, game, search, config.device))
    if config.device == "cpu" and not config.net.target and not game.flat_head:
        workers.submit(partial(_trace_once, game, config.net))


def _search_once(game: Game, config: SearchConfig, device: str) -> None:
    def evaluate(states: Array) -> tuple[Array, Array]:
        values = np.zeros((len(states), 1 + game.rival_returns), np.float32)
        return np.zeros((len(states), game.actions), np.float32), values

    Search(model_of(game, evaluate, config), config).run(game.start_batch(2))
    if device == "cpu":
        importlib.import_module("azero.inference.onnx.evaluator")


def _trace_once(game: Game, net: NetConfig) -> None:
    from azero.inference.onnx.stored_traces import Sizes, stored_trace

    stored_trace(Sizes.of(net, game))
