"""Rules of thumb, for the `rules` player."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.go import kernels
from azero.games.go.chains import (
    BLACK,
    EMPTY,
    OFF,
    is_eye,
    liberty_counts,
    new_walk,
    on_border,
    other,
    place,
    trace,
)

_NEVER, _PASS, _QUIET, _RESCUE, _CAPTURE = range(5)
_SACRIFICE = 3
"""Up to so many stones may be given away, which kills small eyes. More would wreck a seki."""


@kernel
def ranks(states: Array, around: Array) -> Array:
    """Return int8[B, actions]. A capture beats a rescue from atari, a quiet move, and a pass."""
    points = len(around)
    ranked = np.full((len(states), points + 1), _NEVER, np.int8)
    for b in range(len(states)):
        stones, colour = states[b, :points], BLACK + states[b, kernels.PLAYER]
        liberties = liberty_counts(stones, around)
        legal = kernels.legal_points(states[b], liberties, around)
        for point in range(points):
            if legal[point] and not is_eye(stones, liberties, point, colour, around):
                ranked[b, point] = _rank(stones, liberties, point, colour, around)
        ranked[b, points] = _PASS
    return ranked


@kernel
def _rank(stones: Array, liberties: Array, point: int, colour: int, around: Array) -> int:
    rank, room = _QUIET, 0
    for near in around[point, :4]:
        if near == OFF:
            continue
        if stones[near] == EMPTY:
            room += 1
        elif liberties[near] == 1:
            rank = max(rank, _CAPTURE if stones[near] == other(colour) else _RESCUE)
    if rank == _CAPTURE or room > 1:
        return rank
    after, walk = stones.copy(), new_walk(len(stones))
    place(after, point, colour, around, walk)
    members, border = trace(after, point, around, walk)
    if on_border(EMPTY, after, walk, border) > 1:
        return rank
    return _QUIET if members <= _SACRIFICE else _NEVER
