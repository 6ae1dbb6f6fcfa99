"""Read ladders: the hunter keeps a chain in atari, and the chain keeps running."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.go.chains import EMPTY, connected, count_of, other, place

_MAX_BOARDS = 100
"""A ladder that takes more reading counts as broken."""
_FREE = 3


@kernel
def laddered(stones: Array, liberties: Array, around: Array) -> Array:
    """Return bool[points]: chains in atari that cannot run, and those that one atari would trap."""
    caught, read = np.zeros(len(stones), np.bool_), np.zeros(len(stones), np.bool_)
    for point in range(len(stones)):
        if read[point] or not 1 <= liberties[point] <= 2:
            continue
        board = stones.copy()
        left = _run(board, point, around) if liberties[point] == 1 else 2
        falls = left < 2 or (left == 2 and _hunt(board, point, around))
        for member in connected(stones, point, around)[0]:
            caught[member], read[member] = falls, True
    return caught


@kernel
def _hunt(stones: Array, prey: int, around: Array) -> bool:
    """Tell whether ataris capture a chain that has two liberties."""
    waiting, hunter = [stones], other(stones[prey])
    for _ in range(_MAX_BOARDS):
        if not waiting:
            break
        board = waiting.pop()
        for point in connected(board, prey, around)[1]:
            if board[point] != EMPTY:
                continue
            after = board.copy()
            place(after, point, hunter, around)
            left = _run(after, prey, around)
            if left < 2:
                return True
            if left == 2:
                waiting.append(after)
    return False


@kernel
def _run(stones: Array, prey: int, around: Array) -> int:
    """Extend a chain from atari, and return its liberties. One that can capture counts as free."""
    border, way_out = connected(stones, prey, around)[1], -1
    for point in border:
        if stones[point] == EMPTY:
            way_out = point
        elif _liberties(stones, point, around) < 2:
            return _FREE
    place(stones, way_out, stones[prey], around)
    return _liberties(stones, prey, around)


@kernel
def _liberties(stones: Array, point: int, around: Array) -> int:
    return count_of(EMPTY, stones, connected(stones, point, around)[1])
