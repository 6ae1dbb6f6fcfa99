"""Find the stones that two people would take off the board after passing."""

import numpy as np

from azero.base.arrays import Array
from azero.base.seeds import stream
from azero.games.game import Game
from azero.games.go.chains import BLACK, EMPTY, LISTED, new_walk, trace
from azero.games.playouts import pick

_PLAYOUTS = 128


def dead_stones(game: Game, state: Array, around: Array) -> Array:
    """Return bool[points]: the chains that mostly fall when the rules of thumb play on.

    `state` must be open. No network takes part, so every player gets the same verdict.
    """
    states, rng = np.tile(state, (_PLAYOUTS, 1)), stream("dead stones")
    while len(rows := np.flatnonzero(game.survey(states).open)):
        states[rows] = game.step_batch(states[rows], pick(game.rule_moves(states[rows]), rng))
    owners = game.final_count(states).ownership.mean(axis=0).ravel()
    stones, dead = state[: len(around)], np.zeros(len(around), np.bool_)
    walk = new_walk(len(around))
    for point in np.flatnonzero(stones != EMPTY).tolist():
        members, sign = trace(stones, point, around, walk)[0], 1 if stones[point] == BLACK else -1
        dead[point] = sign * owners[walk[LISTED, :members]].mean() < 0
    return dead
