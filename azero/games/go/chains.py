"""Chains, their liberties, and the areas that they enclose, on the bare stones.

`stones` holds EMPTY, BLACK or WHITE for each point. `around` is int32[points, 8]: a point's four
neighbours and then its four diagonal ones, with OFF where the board ends. `walk` is the room that
`trace` works in, so that it need not allocate.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, kernel

EMPTY, BLACK, WHITE = 0, 1, 2
OFF = -1
LISTED, _SEEN = 0, 1
"""The rows of a `walk`."""
_WAYS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


def surroundings(width: int, height: int) -> Array:
    points = np.pad(np.arange(width * height).reshape(height, width), 1, constant_values=OFF)
    shifted = [points[1 + down :, 1 + right :][:height, :width] for down, right in _WAYS]
    return np.stack(shifted, axis=-1).reshape(-1, len(_WAYS)).astype(np.int32)


@inline_kernel
def other(colour: int) -> int:
    return BLACK + WHITE - colour


@inline_kernel
def new_walk(points: int) -> Array:
    """Return a `walk` for a board. `walk[2:]` is another, for a trace within a trace."""
    return np.zeros((4, points), np.int32)


@bare_kernel
def trace(stones: Array, point: int, around: Array, walk: Array) -> tuple[int, int]:
    """List the chain or the empty region at `point`, and the points that border on it.

    Return how many there are of each. Members fill `walk[LISTED]` from the front, and the border
    fills it from the back.
    """
    walk[LISTED, 0], walk[_SEEN, point] = point, True
    done = 0
    members = 1
    border = 0
    while done < members:
        for way in range(4):
            near = around[walk[LISTED, done], way]
            if near == OFF or walk[_SEEN, near]:
                continue
            walk[_SEEN, near] = True
            if stones[near] == stones[point]:
                walk[LISTED, members] = near
                members += 1
            else:
                border += 1
                walk[LISTED, -border] = near
        done += 1
    for index in range(-border, members):
        walk[_SEEN, walk[LISTED, index]] = False
    return members, border


@bare_kernel
def on_border(colour: int, stones: Array, walk: Array, border: int) -> int:
    """Count the points of the border just traced that hold `colour`, which may be EMPTY."""
    count = 0
    for index in range(-border, 0):
        count += stones[walk[LISTED, index]] == colour
    return count


@kernel
def liberty_counts(stones: Array, around: Array) -> Array:
    """Return the liberties of each stone's chain, and 0 on empty points."""
    liberties = np.zeros(len(stones), np.int32)
    walk = new_walk(len(stones))
    for point in range(len(stones)):
        if stones[point] != EMPTY and liberties[point] == 0:
            members, border = trace(stones, point, around, walk)
            count = on_border(EMPTY, stones, walk, border)
            for index in range(members):
                liberties[walk[LISTED, index]] = count
    return liberties


@bare_kernel
def place(stones: Array, point: int, colour: int, around: Array, walk: Array) -> int:
    """Put a stone on the empty `point`. Take off the stones that it captures, and count them."""
    stones[point], captured = colour, 0
    for way in range(4):
        near = around[point, way]
        if near == OFF or stones[near] != other(colour) or room_at(stones, near, around):
            continue
        members, border = trace(stones, near, around, walk)
        if on_border(EMPTY, stones, walk, border) == 0:
            for index in range(members):
                stones[walk[LISTED, index]] = EMPTY
            captured += members
    return captured


@bare_kernel
def room_at(stones: Array, point: int, around: Array) -> int:
    room = 0
    for way in range(4):
        room += around[point, way] != OFF and stones[around[point, way]] == EMPTY
    return room


@bare_kernel
def copy_board(stones: Array, board: Array) -> None:
    for point in range(len(stones)):
        board[point] = stones[point]


@inline_kernel
def holds_diagonals(stones: Array, point: int, colour: int, around: Array) -> bool:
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
    walk = new_walk(len(stones))
    for point in range(len(stones)):
        if stones[point] != EMPTY:
            owners[point] = 1 if stones[point] == BLACK else -1
        elif not counted[point]:
            members, border = trace(stones, point, around, walk)
            black = on_border(BLACK, stones, walk, border)
            owner = min(black, 1) - min(border - black, 1)
            for index in range(members):
                owners[walk[LISTED, index]], counted[walk[LISTED, index]] = owner, True
    return owners
