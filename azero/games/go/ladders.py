"""Read ladders: the hunter keeps a chain in atari, and the chain keeps running."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.go.chains import (
    EMPTY,
    LISTED,
    copy_board,
    liberties_of,
    new_walk,
    other,
    place,
    room_at,
    trace,
)

_MAX_BOARDS = 100
"""A ladder that takes more reading counts as broken."""
_FREE = 3


@kernel
def laddered(stones: Array, liberties: Array, around: Array) -> Array:
    """Return bool[points]: chains in atari that cannot run, and those that one atari would trap."""
    caught, read = np.zeros(len(stones), np.bool_), np.zeros(len(stones), np.bool_)
    boards, walk = np.empty((_MAX_BOARDS + 2, len(stones)), stones.dtype), new_walk(len(stones))
    for point in range(len(stones)):
        if read[point] or not 1 <= liberties[point] <= 2:
            continue
        copy_board(stones, boards[0])
        left = _run(boards[0], point, around, walk) if liberties[point] == 1 else 2
        falls = left < 2 or (left == 2 and _hunt(boards, point, around, walk))
        for index in range(trace(stones, point, around, walk)[0]):
            caught[walk[LISTED, index]], read[walk[LISTED, index]] = falls, True
    return caught


@bare_kernel
def _hunt(boards: Array, prey: int, around: Array, walk: Array) -> bool:
    """Tell whether ataris capture a chain that has two liberties on `boards[0]`.

    `boards` is the stack of those that wait to be read. Its last holds the one being read.
    """
    waiting, hunter, board = 1, other(boards[0, prey]), boards[-1]
    for _ in range(_MAX_BOARDS):
        if not waiting:
            break
        waiting -= 1
        copy_board(boards[waiting], board)
        for point in _two_liberties(board, prey, around, walk):
            after = boards[waiting]
            copy_board(board, after)
            place(after, point, hunter, around, walk)
            left = _run(after, prey, around, walk)
            if left < 2:
                return True
            if left == 2:
                waiting += 1
    return False


@bare_kernel
def _run(stones: Array, prey: int, around: Array, walk: Array) -> int:
    """Extend a chain from atari, and return its liberties. One that can capture counts as free."""
    border, way_out = trace(stones, prey, around, walk)[1], -1
    for index in range(-border, 0):
        point = walk[LISTED, index]
        if stones[point] == EMPTY:
            way_out = point
        elif _in_atari(stones, point, around, walk[2:]):
            return _FREE
    place(stones, way_out, stones[prey], around, walk)
    return liberties_of(stones, prey, around, walk)


@bare_kernel
def _in_atari(stones: Array, point: int, around: Array, walk: Array) -> bool:
    return room_at(stones, point, around) < 2 and liberties_of(stones, point, around, walk) < 2


@bare_kernel
def _two_liberties(stones: Array, prey: int, around: Array, walk: Array) -> tuple[int, int]:
    first = second = -1
    for index in range(-trace(stones, prey, around, walk)[1], 0):
        if stones[walk[LISTED, index]] == EMPTY:
            first, second = second, walk[LISTED, index]
    return first, second
