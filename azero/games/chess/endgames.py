"""Random positions with few pieces, in which self-play learns to finish a game."""

import numpy as np

from azero.base.arrays import Array, Rng
from azero.games.chess.position import KING, PAWN
from azero.games.chess.states import OPEN, PLAYER, STATUS, settle

_STRONGER_SIDE = (0.6, 0.25, 0.15)
"""The odds that it has one, two or three pieces beside its king."""
_WEAKER_SIDE = (0.6, 0.25, 0.15)
"""The odds of none, one or two."""


def random_endgame(start: Array, size: int, pieces: Array, rng: Rng) -> Array:
    """Return an open state with some of these kinds of `pieces`, and anybody to move."""
    while True:
        stronger = rng.choice(pieces, 1 + rng.choice(3, p=_STRONGER_SIDE))
        weaker = rng.choice(pieces, rng.choice(3, p=_WEAKER_SIDE))
        men = np.concatenate([stronger, -weaker]) * rng.choice([1, -1])
        state = scattered(start, size, men, int(rng.integers(2)), rng)
        if state is not None:
            return state


def scattered(start: Array, size: int, men: Array, player: int, rng: Rng) -> Array | None:
    """Put both kings and the `men` on random cells. None: that is illegal, or ends the game."""
    cells = size * size
    men = np.concatenate([[KING, -KING], men])
    places = rng.permutation(cells)[: len(men)]
    on_end_rows = (places < size) | (places >= cells - size)
    if (on_end_rows & (abs(men) == PAWN)).any():
        return None
    state = start.copy()
    state[:cells] = 0
    state[places] = men
    state[cells + PLAYER] = player
    return state if settle(state, size) and state[cells + STATUS] == OPEN else None
