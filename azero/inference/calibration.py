"""Positions like those that a search asks about, for a network that has no self-play at hand."""

import numpy as np

from azero.base.arrays import Array, softmax, stream
from azero.games.game import Game
from azero.games.positions import pick, random_positions
from azero.inference.evaluator import Evaluator

_GAMES = 4
_OPENING_PLIES = 4
_LEAST_PLIES, _MOST_PLIES = 64, 256
_SOFTENING = 2.0


def own_positions(evaluate: Evaluator, game: Game, forced_moves: bool) -> Array:
    """Return open states from a few loose games of a network, shuffled, and always the same.

    With `forced_moves`, search never asks about forced and decided states, so they are left out.
    """
    rng = stream("calibration")
    openings = random_positions(game, np.full(_GAMES, _OPENING_PLIES), rng).states
    states = openings.copy()
    seen = []
    for _ in range(np.clip(game.board.cells, _LEAST_PLIES, _MOST_PLIES)):
        survey = game.tactics(states) if forced_moves else game.survey(states)
        seen.append(states[survey.open & (survey.moves.sum(axis=1) > 1)])
        states[~survey.open] = openings[~survey.open]
        policy = softmax(evaluate(states)[0] / _SOFTENING, game.survey(states).moves)
        states = game.step_batch(states, pick(policy, rng))
    return rng.permutation(np.concatenate(seen))
