"""The mathematics: cut the board into tiles, and convolve each as a product of polynomials.

A tile with its border is a patch. With `@` for the matrix product, the tile's outputs are

    outputs @ ((weights @ kernel @ weights.T) * (inputs @ patch @ inputs.T)) @ outputs.T

Only the `*` in the middle has to be done for each pair of channels. For a tile of 3x3 it takes
25 multiplications where the plain sum takes 81, and for one of 4x4 it takes 36 in place of 144.
"""

import functools
import math
from itertools import product
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array

_POINTS = (0.0, 1.0, -1.0, 2.0, -2.0)
"""Where the polynomials are evaluated, apart from infinity. More would lose precision."""


class Transforms(NamedTuple):
    """The three matrices for one side of a tile."""

    inputs: Array
    weights: Array
    outputs: Array


@functools.cache
def transforms(side: int) -> Transforms:
    """Return the matrices of Toom and Cook's multiplication, for a side of 3 or 4."""
    points = np.array(_POINTS[: side + 1])
    patch = side + 2
    inputs = np.zeros((patch, patch))
    weights = np.zeros((patch, 3))
    outputs = np.zeros((side, patch))
    for row, point in enumerate(points):
        others = np.delete(points, row)
        inputs[row, :-1] = np.poly(others)[::-1]
        weights[row] = point ** np.arange(3) / np.prod(point - others)
        outputs[:, row] = point ** np.arange(side)
    inputs[-1] = np.poly(points)[::-1]
    weights[-1, -1] = 1
    outputs[-1, -1] = 1
    return Transforms(inputs, weights, outputs)


class Tiling(NamedTuple):
    """A board, covered by tiles of `rows` x `columns` cells that may reach over its edges."""

    height: int
    width: int
    rows: int
    columns: int

    @classmethod
    @functools.cache
    def of(cls, height: int, width: int) -> "Tiling":
        """Return the tiling that takes the fewest multiplications."""
        tilings = [cls(height, width, *sides) for sides in product((3, 4), repeat=2)]
        return min(tilings, key=lambda tiling: tiling.tiles * tiling.terms)

    @property
    def across(self) -> int:
        return math.ceil(self.width / self.columns)

    @property
    def tiles(self) -> int:
        return math.ceil(self.height / self.rows) * self.across

    @property
    def terms(self) -> int:
        """The multiplications for each tile and pair of channels."""
        return (self.rows + 2) * (self.columns + 2)

    @property
    def axes(self) -> tuple[Transforms, Transforms]:
        """The matrices that act down a tile, and those that act across it."""
        return transforms(self.rows), transforms(self.columns)


@functools.cache
def weight_transform(tiling: Tiling) -> Array:
    """Return float32[terms, 9], which takes a 3x3 kernel to its terms."""
    down, across = tiling.axes
    return np.kron(down.weights, across.weights).astype(np.float32)
