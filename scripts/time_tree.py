"""Print the simulations a second of self-play with a free evaluator: time_tree.py [SECONDS].

It plays Connect Four on one core, with 256 games, 32 Gumbel simulations and the default aids. The
evaluator hands out random numbers that were drawn before. So the figure covers the tree, the rules
and the cache. With release 1's checkout in PYTHONPATH, it times that.
"""

import importlib
import sys
import time
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.games.board import Board
from azero.search.search import Search
from azero.search.settings import SearchConfig

GAMES, CONFIG = 256, SearchConfig(simulations=32, candidates=7)
RNG = np.random.default_rng(0)
LOGITS = RNG.normal(size=(2**14, 42)).astype(np.float32)
VALUES = RNG.uniform(-0.5, 0.5, 2**14).astype(np.float32)


def evaluate(states: Array) -> tuple[Array, Array]:
    """Answer without looking."""
    first = int(RNG.random() * (len(VALUES) - len(states)))
    return LOGITS[first : first + len(states)], VALUES[first : first + len(states)]


def searcher() -> tuple[Any, Any, Any]:
    """Return the game, its Search, and the function from states to moves, in either release."""
    search: Any = Search
    if not hasattr(search, "run"):
        game = importlib.import_module("azero.games.connect4").Connect4(Board(7, 6, 4))
        search = search(game, evaluate, CONFIG)
        return game, search, lambda states: search.explore(states, np.zeros(GAMES), RNG).actions
    from azero.games.connect4.rules import Connect4
    from azero.search.game_model import model_of

    game = Connect4(Board(7, 6, 4))
    search = search(model_of(game, evaluate, CONFIG), CONFIG)
    return game, search, lambda states: search.run(states, rng=RNG).actions


def simulations_per_second(seconds: float) -> float:
    """Play for so much CPU time, after 30 moves that compile and spread the games."""
    game, search, choose = searcher()
    states, moves, began = game.start_batch(GAMES), 0, 0.0
    while moves <= 30 or time.process_time() - began < seconds:
        if moves == 30:
            search.simulations, began = 0, time.process_time()
        states = game.step_batch(states, choose(states))
        states[~np.isnan(game.survey(states).result)] = game.start()
        moves += 1
    return search.simulations / (time.process_time() - began)


if __name__ == "__main__":
    print(round(simulations_per_second(float(sys.argv[1]) if sys.argv[1:] else 3)))
