"""Chains, their liberties, and the areas that they enclose, on the bare stones.

`stones` holds EMPTY, BLACK or WHITE for each point. `around` is int32[points, 8]: a point's four
neighbours and then its four diagonal ones, with OFF where the board ends.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inline_kernel, kernel

EMPTY, BLACK, WHITE = 0, 1, 2
OFF = -1
_WAYS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


def surroundings(width: int, height: int) -> Array:
    """Return `around` for a board."""
    points = np.pad(np.arange(width * height).reshape(height, width), 1, constant_values=OFF)
    shifted = [points[1 + down :, 1 + right :][:height, :width] for down, right in _WAYS]
    return np.stack(shifted, axis=-1).reshape(-1, len(_WAYS)).astype(np.int32)


@inline_kernel
def other(colour: int) -> int:
    """Return the opponent's colour."""
    return BLACK + WHITE - colour


@kernel
def connected(stones: Array, point: int, around: Array) -> tuple[Array, Array]:
    """Return the chain or the empty region at `point`, and the points that border on it."""
    listed, seen = np.empty(len(stones), np.int32), np.zeros(len(stones), np.bool_)
    listed[0], seen[point] = point, True
    done, members, border = 0, 1, len(stones)  # members fill the list from the front
    while done < members:
        for way in range(4):
            near = around[listed[done], way]
            if near == OFF or seen[near]:
                continue
            seen[near] = True
            if stones[near] == stones[point]:
                listed[members] = near
                members += 1
            else:
                border -= 1
                listed[border] = near
        done += 1
    return listed[:members], listed[border:]


@inline_kernel
def count_of(colour: int, stones: Array, points: Array) -> int:
    """Count those of `points` that hold `colour`, which may be EMPTY."""
    count = 0
    for point in points:
        if stones[point] == colour:
            count += 1
    return count


@kernel
def liberty_counts(stones: Array, around: Array) -> Array:
    """Return the liberties of each stone's chain, and 0 on empty points."""
    liberties = np.zeros(len(stones), np.int32)
    for point in range(len(stones)):
        if stones[point] != EMPTY and liberties[point] == 0:
            chain, border = connected(stones, point, around)
            count = count_of(EMPTY, stones, border)
            for member in chain:
                liberties[member] = count
    return liberties


@inline_kernel
def is_suicide(stones: Array, liberties: Array, point: int, colour: int, around: Array) -> bool:
    """Tell whether a stone on the empty `point` would capture nothing, and have no liberty."""
    for way in range(4):
        near = around[point, way]
        if near == OFF:
            continue
        if stones[near] == EMPTY:
            return False
        if stones[near] == colour and liberties[near] > 1:
            return False
        if stones[near] == other(colour) and liberties[near] == 1:
            return False
    return True


@kernel
def place(stones: Array, point: int, colour: int, around: Array) -> None:
    """Put a stone on the empty `point`, and take off the opponent's chains that it captures."""
    stones[point] = colour
    for way in range(4):
        near = around[point, way]
        if near != OFF and stones[near] == other(colour):
            chain, border = connected(stones, near, around)
            if count_of(EMPTY, stones, border) == 0:
                for member in chain:
                    stones[member] = EMPTY


@inline_kernel
def is_eye(stones: Array, liberties: Array, point: int, colour: int, around: Array) -> bool:
    """Tell whether `colour` surrounds the empty `point`, and need not fill it to connect."""
    for way in range(4):
        near = around[point, way]
        if near != OFF and (stones[near] != colour or liberties[near] == 1):
            return False
    hostile, allowed = 0, 1
    for way in range(4, 8):
        if around[point, way] == OFF:
            allowed = 0
        elif stones[around[point, way]] == other(colour):
            hostile += 1
    return hostile <= allowed


@kernel
def area(stones: Array, around: Array) -> Array:
    """Return 1 for Black's stones and the regions that only they border, -1 for White's, else 0."""
    owners, counted = np.zeros(len(stones), np.int8), np.zeros(len(stones), np.bool_)
    for point in range(len(stones)):
        if stones[point] != EMPTY:
            owners[point] = 1 if stones[point] == BLACK else -1
        elif not counted[point]:
            region, border = connected(stones, point, around)
            black, white = count_of(BLACK, stones, border), count_of(WHITE, stones, border)
            for member in region:
                owners[member], counted[member] = min(black, 1) - min(white, 1), True
    return owners
