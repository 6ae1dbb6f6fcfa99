"""Random positions with few pieces, in which self-play learns to finish a game."""

import numpy as np

from azero.base.arrays import Array, Rng
from azero.games.chess.position import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK
from azero.games.chess.states import OPEN, PLAYER, STATUS, settle

_STRONGER_SIDE = (0.6, 0.25, 0.15)
"""The odds that it has one, two or three pieces beside its king."""
_WEAKER_SIDE = (0.7, 0.2, 0.1)
"""The odds of none, one or two."""
_PIECES = np.array([PAWN, PAWN, PAWN, KNIGHT, BISHOP, ROOK, ROOK, ROOK, QUEEN, QUEEN])
"""Each is drawn from these. A knight or a bishop alone seldom leaves anything to finish."""


def random_endgame(start: Array, size: int, rng: Rng) -> Array:
    """Return an open state, with either side to move."""
    pieces = _PIECES if BISHOP in start[: size * size] else _PIECES[_PIECES != BISHOP]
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
