"""Othello's heuristic, and its entry to the compiled minimax."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta
from azero.games.othello import kernels

Tables = tuple[Array, Array]
"""`rays`, and the four corners."""


@kernel
def heuristic(states: Array, tables: Tables) -> Array:
    """Count 100 for each corner and 10 for each legal move, less the opponent's."""
    rays, corners = tables
    own, other = kernels.flip_counts(states, rays, False), kernels.flip_counts(states, rays, True)
    scores = np.zeros(len(states), np.int64)
    for b in range(len(states)):
        for cell in range(len(rays)):
            scores[b] += 10 * (int(own[b, cell] > 0) - int(other[b, cell] > 0))
        for corner in corners:
            if states[b, corner]:
                scores[b] += 100 if states[b, corner] == 1 + states[b, kernels.PLAYER] else -100
    return scores


@kernel
def _step(states: Array, actions: Array, tables: Tables) -> Array:
    return kernels.step(states, actions, tables[0])


@kernel
def _status(state: Array, tables: Tables) -> tuple[int, float]:
    return state[kernels.PLAYER], (np.nan, 1.0, -1.0, 0.0)[state[kernels.STATUS]]


@kernel
def _survey(states: Array, tables: Tables) -> tuple[Array, Array, Array]:
    return kernels.survey(states, tables[0])


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: Tables) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, _step, _status, _survey, heuristic)
