"""Find the positions of a batch in which a single move is on offer."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel


@kernel
def only_moves(
    rows: Array, new: tuple[Array, ...], whole: tuple[Array, ...]
) -> tuple[Array, Array, Array]:
    """Put `new` into `rows`. Return the open ones with one move, their states, and those moves."""
    _put_rows(rows, new, whole)
    states, _, moves, results = new
    forced, actions = np.empty(len(rows), np.int64), np.zeros(len(rows), np.int64)
    waiting, count = np.empty(states.shape, states.dtype), 0
    for index in range(len(rows)):
        if np.isnan(results[index]) and count_moves(moves, index) == 1:
            forced[count] = rows[index]
            for action in range(moves.shape[1]):
                actions[count] += action * moves[index, action]
            for i in range(states.shape[1]):
                waiting[count, i] = states[index, i]
            count += 1
    return forced[:count], waiting[:count], actions[:count]


@inner_kernel
def _put_rows(rows: Array, new: tuple[Array, ...], old: tuple[Array, ...]) -> None:
    """Both tuples hold states and the fields of their Survey. `new` replaces `rows` of `old`."""
    states, players, moves, results = old
    new_states, new_players, new_moves, new_results = new
    for index in range(len(rows)):
        row = rows[index]
        players[row], results[row] = new_players[index], new_results[index]
        for i in range(states.shape[1]):
            states[row, i] = new_states[index, i]
        for i in range(moves.shape[1]):
            moves[row, i] = new_moves[index, i]


@inner_kernel
def count_moves(moves: Array, row: int) -> int:
    """Count a row's moves. This loop is vectorised, and `np.count_nonzero` here is not."""
    count = np.int32(0)
    for i in range(moves.shape[1]):
        count = np.int32(count + np.int32(moves[row, i]))
    return int(count)
