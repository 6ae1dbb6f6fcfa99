"""What the rules say about a batch of states, with the moves as lists of actions."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.chess.moves import MOST_MOVES, legal_moves
from azero.games.chess.states import (
    ANY_REPEAT,
    CLOCK,
    LAST_CLOCK,
    PLAYER,
    action_of,
    make_move,
    position_of,
    result_of,
)
from azero.games.chess.tactics import forced_moves


@kernel
def list_actions(
    states: Array, size: int, tactics: bool, play_on: bool
) -> tuple[Array, Array, Array]:
    """Return the fields of a Listing. With `play_on`, only moves are made first, in place."""
    players = np.empty(len(states), np.int8)
    results = np.empty(len(states), np.float32)
    counts = np.zeros(len(states), np.int64)
    listed = np.empty((len(states), MOST_MOVES), np.int16)
    room = np.empty(MOST_MOVES, np.int16)
    width = 1
    for row in range(len(states)):
        state = states[row]
        count, result = _list(state, size, tactics, listed[row], room)
        while play_on and count == 1 and np.isnan(result):
            make_move(state, listed[row, 0], size)
            count, result = _list(state, size, tactics, listed[row], room)
        players[row] = state[size * size + PLAYER]
        results[row] = result
        counts[row] = count
        width = max(width, count)
    actions = np.empty((len(states), width), np.int32)
    for row in range(len(states)):
        for i in range(width):
            actions[row, i] = listed[row, i] if i < counts[row] else -1
    return players, actions, results


@bare_kernel
def _list(state: Array, size: int, tactics: bool, actions: Array, room: Array) -> tuple[int, float]:
    """Fill in one state's actions. Return their count, and the result for White."""
    result = result_of(state, size)
    if not np.isnan(result):
        return 0, result
    position = position_of(state, size)
    if tactics:
        fields = state[size * size :]
        may_draw = fields[CLOCK] >= LAST_CLOCK - 1 or fields[ANY_REPEAT] != 0
        count, result = forced_moves(position, actions, room, may_draw)
        result *= 1 - 2 * position.side
    else:
        count = legal_moves(position, actions)
    for i in range(count):
        actions[i] = action_of(actions[i], position.side, size)
    return count, result
