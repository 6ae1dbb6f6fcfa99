"""Positions like those that a search asks about, on which fewer bits are held against fp32."""

import numpy as np

from azero.base.arrays import Array, softmax, stream
from azero.games.game import Game
from azero.games.positions import pick, random_positions
from azero.inference.evaluator import Evaluator, Outputs
from azero.net.move_ends import move_logits

MAX_VALUE_ERROR = 0.03
"""The mean distance from fp32 that fewer bits may have in the value, which runs from -1 to 1."""
MAX_POLICY_ERROR = 0.05
"""The same for the policy: the mean share of probability that goes to other moves."""
HELD_OUT = 32
"""The states on which that is checked."""
MOST_STATES = 128
"""With the others, int8 sets its ranges."""

_GAMES = 4
_OPENING_PLIES = 4
_LEAST_PLIES, _MOST_PLIES = 64, 256
_SOFTENING = 2.0


def are_close(rough: Outputs, exact: Outputs, game: Game, states: Array) -> bool:
    return agree_on(rough, exact, game, game.listing(states).actions)


def agree_on(rough: Outputs, exact: Outputs, game: Game, actions: Array) -> bool:
    """Tell whether the values are close, and the policies over some listed moves."""
    with np.errstate(invalid="ignore"):  # NaN fails the comparison
        rough_policy = softmax(move_logits(rough, game, actions), actions >= 0)
        exact_policy = softmax(move_logits(exact, game, actions), actions >= 0)
    policy_error = abs(rough_policy - exact_policy).sum(axis=1).mean() / 2
    value_error = abs(rough["value"] - exact["value"]).mean()
    return bool(policy_error <= MAX_POLICY_ERROR and value_error <= MAX_VALUE_ERROR)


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
