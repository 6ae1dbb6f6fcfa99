"""Play with the swap rule by a network that learned without it.

Swapping mirrors the board and changes sides, so it is worth the opposite of playing on.
"""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.games.hex.kernels import NO_SWAP, SWAP, SWAP_AHEAD, SWAP_NOW
from azero.games.rules import GameRules

Evaluate = Callable[[Array], tuple[Array, Array]]
_SHARPNESS = 8.0
"""Turns a value into a logit."""


def with_swap(game: GameRules, evaluate: Evaluate, states: Array) -> tuple[Array, Array]:
    """Return logits and values, as `evaluate` would if it had learned the swap."""
    plain = states.copy()
    plain[:, SWAP] = NO_SWAP
    logits, values = evaluate(plain)
    offered = states[:, SWAP] == SWAP_NOW
    logits[offered, -1] = logits[offered, :-1].max(axis=1) - _SHARPNESS * values[offered]
    values[offered] = abs(values[offered])
    for row in np.flatnonzero(states[:, SWAP] == SWAP_AHEAD):  # the most level first move is best
        cells = np.arange(game.board.cells)
        children = game.step_batch(np.tile(plain[row], (len(cells), 1)), cells)
        leads = abs(evaluate(children)[1])
        logits[row, :-1], values[row] = -_SHARPNESS * leads, -leads.min()
    return logits, values
