"""`rules` and `minimax:D`, which both play by material."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.chess import states as rows
from azero.games.chess.listing import list_actions
from azero.games.chess.position import lead
from azero.games.chess.tactics import best_exchange
from azero.games.compiled_minimax import Workspace, alpha_beta

_PAWN = 100


@kernel
def leads(states: Array, size: int) -> Array:
    """Return int64[B]: each mover's lead in material, in pawns."""
    answer = np.empty(len(states), np.int64)
    for row in range(len(states)):
        answer[row] = lead(rows.position_of(states[row], size))
    return answer


@kernel
def kept_leads(states: Array, size: int) -> Array:
    """Return the lead of the side that has just moved, after the mover's best exchange.

    A drawn game leaves no lead.
    """
    answer = np.zeros(len(states), np.int64)
    for row in range(len(states)):
        if rows.result_of(states[row], size) != 0:
            position = rows.position_of(states[row], size)
            answer[row] = -lead(position) - best_exchange(position)
    return answer


@kernel
def heuristic(states: Array, size: int) -> Array:
    return _PAWN * leads(states, size)


@kernel
def _status(state: Array, size: int) -> tuple[int, float]:
    return state[size * size + rows.PLAYER], rows.result_of(state, size)


@kernel
def _survey(states: Array, size: int) -> tuple[Array, Array, Array]:
    plain = bool(np.bool_(False))  # a literal would have the kernel compiled again
    players, actions, results = list_actions(states, size, plain, plain)
    moves = np.zeros((1, (size * size + rows.PROMOTION_PLANES) * size * size), np.bool_)
    for action in actions[0]:
        moves[0, action] = True
    return players, moves, results


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, size: int) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, size, rows.step, _status, _survey, heuristic)
