"""Go's heuristic, and its entry to the compiled minimax. Its tables are `around`."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta
from azero.games.go import kernels
from azero.games.go.chains import area
from azero.games.go.kernels import PLAYER, step


@kernel
def heuristic(states: Array, around: Array) -> Array:
    """Count the half points that the mover leads by, as the board stands."""
    scores = np.empty(len(states), np.int64)
    for b in range(len(states)):
        lead = kernels.lead(states[b], area(states[b, : len(around)], around))
        scores[b] = 2 * lead * (1 - 2 * states[b, PLAYER])
    return scores


@kernel
def _status(state: Array, around: Array) -> tuple[int, float]:
    if not kernels.is_over(state, len(around)):
        return state[PLAYER], np.nan
    return state[PLAYER], np.sign(kernels.lead(state, area(state[: len(around)], around)))


@kernel
def _survey(states: Array, around: Array) -> tuple[Array, Array, Array]:
    return kernels.survey(states, around, False)


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: Array) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, step, _status, _survey, heuristic)
