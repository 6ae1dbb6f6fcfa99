"""Sets of squares as the bits of an int64, and the squares that each piece attacks.

A square is 8 * row + column, with row 0 at the top. A small board takes the top left corner.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from azero.base.arrays import Array
from azero.base.jit import inner_kernel

Bits = int
Way = tuple[int, int]
"""A step, in rows down and columns to the right."""

_STRAIGHT = ((0, 1), (1, 0), (0, -1), (-1, 0))
_DIAGONAL = ((1, 1), (1, -1), (-1, -1), (-1, 1))
"""In each, the first two lead to higher squares, and the last two are their opposites."""
_JUMPS = [
    (down, right) for down, right in product(range(-2, 3), repeat=2) if abs(down * right) == 2
]

_trailing_zeros: Any = numbers.trailing_zeros
_leading_zeros: Any = numbers.leading_zeros


def as_bits(squares: Iterable[int]) -> Bits:
    return int(np.uint64(sum(1 << square for square in squares)).astype(np.int64))


def _ray(square: int, way: Way) -> list[int]:
    row, column = divmod(square, 8)
    places = [(row + steps * way[0], column + steps * way[1]) for steps in range(1, 8)]
    return [8 * y + x for y, x in places if 0 <= y < 8 and 0 <= x < 8]


def _steps(ways: Sequence[Way]) -> Array:
    """Return int64[squares]: where one step in any of these ways leads."""
    reached = [[step for way in ways for step in _ray(square, way)[:1]] for square in range(64)]
    return np.array([as_bits(squares) for squares in reached])


def _rays(ways: Sequence[Way]) -> Array:
    """Return int64[squares, ways]."""
    return np.array([[as_bits(_ray(square, way)) for way in ways] for square in range(64)])


def _lines() -> tuple[Array, Array]:
    between, towards = np.zeros((2, 64, 64), np.int64)
    for square, way in product(range(64), _STRAIGHT + _DIAGONAL):
        ray = _ray(square, way)
        for distance, other in enumerate(ray):
            between[square, other] = as_bits(ray[:distance])
            towards[square, other] = as_bits(ray)
    return between, towards


KNIGHT_ATTACKS = _steps(_JUMPS)
KING_ATTACKS = _steps(_STRAIGHT + _DIAGONAL)
PAWN_ATTACKS = np.array([_steps([(-1, -1), (-1, 1)]), _steps([(1, -1), (1, 1)])])
"""By side and square."""
BETWEEN, TOWARDS = _lines()
"""By two squares on a line: those between them, and the whole ray from the first to the second."""
LIGHT_SQUARES = as_bits(square for square in range(64) if sum(divmod(square, 8)) % 2 == 0)
_STRAIGHT_RAYS = _rays(_STRAIGHT)
_DIAGONAL_RAYS = _rays(_DIAGONAL)


@inner_kernel
def bit(square: int) -> Bits:
    return 1 << square


@inner_kernel
def first(bits: Bits) -> int:
    """Return the lowest square of a set that is not empty."""
    return _trailing_zeros(bits)


@inner_kernel
def without_first(bits: Bits) -> Bits:
    return bits & (bits - 1)


@inner_kernel
def count(bits: Bits) -> int:
    """LLVM turns this loop into one instruction."""
    total = 0
    while bits:
        bits &= bits - 1
        total += 1
    return total


@inner_kernel
def _slide(rays: Array, square: int, occupied: Bits) -> Bits:
    """Follow four rays up to the first piece on each. A corner stands in where there is none."""
    attacks = 0
    for way in range(2):
        ray = rays[square, way]
        blocker = _trailing_zeros(ray & occupied | 1 << 63)
        attacks |= ray ^ rays[blocker, way]
    for way in range(2, 4):
        ray = rays[square, way]
        blocker = 63 - _leading_zeros(ray & occupied | 1)
        attacks |= ray ^ rays[blocker, way]
    return attacks


@inner_kernel
def rook_attacks(square: int, occupied: Bits) -> Bits:
    return _slide(_STRAIGHT_RAYS, square, occupied)


@inner_kernel
def bishop_attacks(square: int, occupied: Bits) -> Bits:
    return _slide(_DIAGONAL_RAYS, square, occupied)
