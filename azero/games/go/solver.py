"""Compiled alpha-beta for Go, to a depth."""

import numpy as np

from azero.base import cancel
from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.game import Game
from azero.games.go import kernels
from azero.games.go.chains import area, liberty_counts, surroundings
from azero.games.minimax import WIN, Solver, farther, nearer

_CELLS_SCANNED = 10
"""How often a node looks at each point."""
_farther, _nearer = kernel(farther), kernel(nearer)


class GoSolver(Solver):
    """Scores as the plain solver does: by the half points that the mover leads by."""

    LIMIT = 2_000_000

    def __init__(self, game: Game, depth: int) -> None:
        super().__init__(game, depth)
        self._around = surroundings(game.board.width, game.board.height)

    def search(self, states: Array, depth: int, alpha: Array, beta: Array) -> Array:
        scores, left = np.zeros(len(states), np.int64), np.array([self._left])
        for row, state in enumerate(np.ascontiguousarray(states)):
            cancel.check()
            scores[row] = _negamax(state, depth, alpha[row], beta[row], self._around, left)
            if left[0] < 0:
                raise self.refusal(depth)
        self.work += (self._left - int(left[0])) * len(self._around) * _CELLS_SCANNED
        self._left = int(left[0])
        return scores


@kernel
def _negamax(state: Array, depth: int, alpha: int, beta: int, around: Array, left: Array) -> int:
    """`left[0]` counts the nodes down. Below 0, the score means nothing."""
    points = len(around)
    left[0] -= 1
    over = kernels.is_over(state, points)
    if over or depth == 0 or left[0] < 0:
        lead = kernels.lead(state, area(state[:points], around)) * (1 - 2 * state[kernels.PLAYER])
        return int(WIN * np.sign(lead) if over else 2 * lead)
    legal = kernels.legal_points(state, liberty_counts(state[:points], around), around)
    best = -WIN
    for action in np.append(np.flatnonzero(legal), points):
        child = kernels.step(state.reshape(1, -1), np.full(1, action), around)[0]
        floor, ceiling = _farther(max(alpha, best)), _farther(beta)
        best = max(best, _nearer(-_negamax(child, depth - 1, -ceiling, -floor, around, left)))
        if best >= beta:
            break
    return best
