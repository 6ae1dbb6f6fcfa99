"""Random play on batches, and the list of positions that a game can reach."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.positions import Positions

MAX_PLIES = 5000
"""A game that lasts longer counts as one that never ends."""


def pick(weights: Array, rng: Rng) -> Array:
    """Draw one column per row, in proportion to `weights`: a mask or probabilities, [B, A]."""
    return _pick(np.ascontiguousarray(weights, np.float32), rng.random(len(weights)))


@kernel
def _pick(weights: Array, draws: Array) -> Array:
    picks = np.zeros(len(weights), np.int64)
    for b in range(len(weights)):
        total = 0.0
        for action in range(weights.shape[1]):
            total += weights[b, action]
        left = draws[b] * total
        for action in range(weights.shape[1]):
            if weights[b, action] > 0:
                picks[b] = action
                left -= weights[b, action]
                if left < 0:
                    break
    return picks


def random_positions(game: Game, plies: Array, rng: Rng) -> Positions:
    """Play `plies[b]` random moves from the start, but stop short of a move that ends the game."""
    states = game.start_batch(len(plies))
    history = np.full((len(plies), plies.max(initial=0)), -1, np.int16)
    rows = np.arange(len(plies))
    for ply in range(history.shape[1]):
        rows = rows[plies[rows] > ply]
        actions = pick(game.survey(states[rows]).moves, rng)
        after = game.step_batch(states[rows], actions)
        going = game.survey(after).open
        rows = rows[going]
        states[rows], history[rows, ply] = after[going], actions[going]
        if not len(rows):
            break
    return Positions(states, history)


def random_results(game: Game, states: Array, rng: Rng) -> Array:
    """Finish each game at random. Return float32[B], the results for the first player.

    A game that does not end within MAX_PLIES counts as a draw.
    """
    results = np.zeros(len(states), np.float32)
    rows = np.arange(len(states))
    for _ in range(MAX_PLIES):
        if not len(rows):
            break
        survey = game.survey(states)
        going = survey.open
        results[rows[~going]] = survey.result[~going]
        rows = rows[going]
        states = game.step_batch(states[going], pick(survey.moves[going], rng))
    return results


def all_positions(game: Game, limit: int) -> Positions | None:
    """Return every reachable unfinished position once, or None if there are over `limit`."""
    levels, seen = [], set[bytes]()
    level = Positions.start(game).unseen(seen)
    while len(level):
        if len(seen) > limit:
            return None
        levels.append(level)
        level = level.children(game, game.survey(level.states).moves)
        level = level[game.survey(level.states).open].unseen(seen)
    return Positions.join(levels)
