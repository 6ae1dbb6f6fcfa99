"""Sets of points as Bits. A few operations on those find a whole chain, or all its liberties."""

from typing import NamedTuple

from azero.base.arrays import Array
from azero.base.jit import inner_kernel
from azero.games.go.bits import Bits, Words, count, from_words, lowest, pushed, to_words

_SMALL, _LARGE = 2, 6
"""The words for up to 11x11, and for 19x19. Each width is compiled on its own."""


class Grid(NamedTuple):
    """A board's shape. Bit n stands for point n."""

    width: int
    points: int
    nowhere: Words
    everywhere: Words
    has_left: Words
    """The points that have a neighbour on that side."""
    has_right: Words


def grid_of(width: int, height: int) -> Grid:
    points = width * height
    words = _SMALL if points <= 64 * _SMALL else _LARGE
    everywhere = 2**points - 1
    left_edge = sum(1 << point for point in range(0, points, width))
    right_edge = left_edge << width - 1
    sets = 0, everywhere, everywhere ^ left_edge, everywhere ^ right_edge
    return Grid(width, points, *(to_words(bits, words) for bits in sets))


@inner_kernel
def holding(stones: Array, colour: int, grid: Grid) -> Bits:
    """Return the points at which `stones` has a colour."""
    points = from_words(grid.nowhere)
    for point in range(grid.points - 1, -1, -1):
        points = pushed(points, stones[point] == colour)
    return points


@inner_kernel
def empty_points(own: Bits, other: Bits, grid: Grid) -> Bits:
    return from_words(grid.everywhere) ^ own ^ other


@inner_kernel
def shifted(points: Bits, grid: Grid) -> tuple[Bits, Bits, Bits, Bits]:
    """Return the points moved left, right, up and down."""
    left = (points & from_words(grid.has_left)) >> 1
    right = (points & from_words(grid.has_right)) << 1
    down = (points << grid.width) & from_words(grid.everywhere)
    return left, right, points >> grid.width, down


@inner_kernel
def beside(points: Bits, grid: Grid) -> Bits:
    """Return all neighbours of some points."""
    left, right, up, down = shifted(points, grid)
    return left | right | up | down


@inner_kernel
def flood(seeds: Bits, within: Bits, grid: Grid) -> Bits:
    """Return the chains or the regions of `within` that hold the seeds."""
    while True:
        grown = seeds | (beside(seeds, grid) & within)
        if grown == seeds:
            return seeds
        seeds = grown


@inner_kernel
def in_atari(stones: Bits, empty: Bits, grid: Grid) -> Bits:
    """Return those of one colour's stones whose chain has under two liberties."""
    left, right, up, down = shifted(empty, grid)
    two_liberties = (left & right) | (up & down) | ((left | right) & (up | down))
    doubtful = stones ^ flood(stones & two_liberties, stones, grid)
    found = from_words(grid.nowhere)
    while doubtful:
        chain = flood(lowest(doubtful), stones, grid)
        doubtful ^= chain
        if count(beside(chain, grid) & empty) < 2:
            found |= chain
    return found


@inner_kernel
def captured_by(move: Bits, own: Bits, other: Bits, grid: Grid) -> Bits:
    """Return the `other` stones that a stone on the empty point `move` takes off."""
    breathing = other & beside(empty_points(own | move, other, grid), grid)
    touched = flood(beside(move, grid) & other & ~breathing, other, grid)
    return touched ^ flood(touched & breathing, touched, grid)
