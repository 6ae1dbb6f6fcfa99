"""Play with the swap rule by a network that learned without it.

Swapping mirrors the board and changes sides, so it is worth the opposite of playing on.
"""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.games.hex.kernels import NO_SWAP, PLAYER, SWAP, SWAP_AHEAD, SWAP_NOW
from azero.games.rules import GameRules

Evaluate = Callable[[Array], tuple[Array, Array]]
_SHARPNESS = 8.0
"""Turns a value into a logit."""
_OTHER_COLOUR = np.array([0, 2, 1])


def with_swap(game: GameRules, evaluate: Evaluate, states: Array) -> tuple[Array, Array]:
    """Return logits and values, as `evaluate` would if it had learned the swap."""
    plain = states.copy()
    plain[:, SWAP] = NO_SWAP
    logits, values = _as_if_unswapped(game, evaluate, plain)
    offered = states[:, SWAP] == SWAP_NOW
    logits[offered, -1] = logits[offered, :-1].max(axis=1) - _SHARPNESS * values[offered]
    values[offered] = abs(values[offered])
    for row in np.flatnonzero(states[:, SWAP] == SWAP_AHEAD):  # the most level first move is best
        cells = np.arange(game.board.cells)
        children = game.step_batch(np.tile(plain[row], (len(cells), 1)), cells)
        leads = abs(evaluate(children)[1])
        logits[row, :-1], values[row] = -_SHARPNESS * leads, -leads.min()
    return logits, values


def _as_if_unswapped(game: GameRules, evaluate: Evaluate, states: Array) -> tuple[Array, Array]:
    """Mirror the games that were swapped, as the network knows only those that Black began."""
    cells = game.board.cells
    mirror = np.arange(cells).reshape(game.board.height, -1).T.ravel()
    black, white = ((states[:, :cells] == stone).sum(axis=1) for stone in (1, 2))
    swapped = black - white < states[:, PLAYER]
    shown = states.copy()
    shown[swapped, :cells] = _OTHER_COLOUR[states[swapped][:, mirror]]
    shown[swapped, PLAYER] = 1 - states[swapped, PLAYER]
    logits, values = evaluate(shown)
    logits[swapped, :cells] = logits[swapped][:, mirror]
    return logits, values
