"""Random play on batches, and the list of positions that a game can reach."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.positions import Positions


def pick(weights: Array, rng: Rng) -> Array:
    """Draw one column per row, in proportion to `weights`: a mask or probabilities, [B, A]."""
    return _pick(np.ascontiguousarray(weights, np.float32), rng.random(len(weights)))


def roll(game: Game, states: Array, draws: Array) -> Array:
    """Return what the dice give in states where they decide, for `draws` from 0 to 1."""
    return _pick(game.odds_batch(states), draws)


def random_actions(game: Game, states: Array, moves: Array, rng: Rng) -> Array:
    """Draw one of each state's `moves`: evenly, or by their odds where the dice decide."""
    actions = pick(moves, rng)
    if game.has_chance and (dice := game.by_chance(states)).any():
        actions[dice] = roll(game, states[dice], rng.random(dice.sum()))
    return actions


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
        actions = random_actions(game, states[rows], game.survey(states[rows]).moves, rng)
        after = game.step_batch(states[rows], actions)
        going = game.survey(after).open
        rows = rows[going]
        states[rows], history[rows, ply] = after[going], actions[going]
        if not len(rows):
            break
    return Positions(states, history)


def random_ends(game: Game, states: Array, rng: Rng) -> Array:
    """Finish each game at random, or play until its limit. Return the last states."""
    ends, rows = states.copy(), np.arange(len(states))
    for _ in range(game.drawn_after):
        survey = game.survey(states)
        going = survey.open
        ends[rows[~going]] = states[~going]
        rows, states = rows[going], states[going]
        if not len(rows):
            break
        states = game.step_batch(states, random_actions(game, states, survey.moves[going], rng))
    ends[rows] = states
    return ends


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
