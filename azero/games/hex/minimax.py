"""Hex's heuristic, and its entry to the compiled minimax."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta
from azero.games.hex import kernels
from azero.games.hex.kernels import FAR, PLAYER

Tables = tuple[Array, Array, int]
"""`around`, `edges` and the board's width."""


@kernel
def heuristic(states: Array, tables: Tables) -> Array:
    """Count 100 for each stone that the opponent's best chain lacks, less the mover's."""
    around, edges, _ = tables
    scores = np.zeros(len(states), np.int64)
    for b in range(len(states)):
        for player in range(2):
            distances = kernels.distances_to(states[b], around, edges[player, 0], player + 1)
            lacking = FAR
            for cell in range(len(around)):
                if edges[player, 1, cell]:
                    lacking = min(lacking, distances[cell])
            scores[b] += 100 * (-lacking if player == states[b, PLAYER] else lacking)
    return scores


@kernel
def _step(states: Array, actions: Array, tables: Tables) -> Array:
    return kernels.step(states, actions, *tables)


@kernel
def _status(state: Array, tables: Tables) -> tuple[int, float]:
    return state[PLAYER], (np.nan, 1.0, -1.0)[state[kernels.WINNER]]


@kernel
def _survey(states: Array, tables: Tables) -> tuple[Array, Array, Array]:
    return kernels.survey(states)


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: Tables) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, _step, _status, _survey, heuristic)
