"""The mathematics: cut the board into tiles, and convolve each as a product of polynomials.

A tile with its border is a patch. With `@` for the matrix product, the tile's outputs are

    outputs @ ((weights @ kernel @ weights.T) * (inputs @ patch @ inputs.T)) @ outputs.T

Only the `*` in the middle has to be done for each pair of channels. For a tile of 3x3 it takes
25 multiplications where the plain sum takes 81, and for one of 4x4 it takes 36 in place of 144.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array

_POINTS = (0.0, 1.0, -1.0, 2.0, -2.0)
"""Where the polynomials are evaluated, apart from infinity. More would lose precision."""


class Transforms(NamedTuple):
    """The three matrices for tiles of one side."""

    inputs: Array
    weights: Array
    outputs: Array


@functools.cache
def transforms(side: int) -> Transforms:
    """Return the matrices of Toom and Cook's multiplication, for a side of 3 or 4."""
    points, patch = np.array(_POINTS[: side + 1]), side + 2
    inputs, weights, outputs = (
        np.zeros((patch, patch)),
        np.zeros((patch, 3)),
        np.zeros((side, patch)),
    )
    for row, point in enumerate(points):
        others = np.delete(points, row)
        inputs[row, :-1] = np.poly(others)[::-1]
        weights[row] = point ** np.arange(3) / np.prod(point - others)
        outputs[:, row] = point ** np.arange(side)
    inputs[-1], weights[-1, -1], outputs[-1, -1] = np.poly(points)[::-1], 1, 1
    return Transforms(inputs, weights, outputs)


class Tiling(NamedTuple):
    """A board, covered by square tiles that may reach over its edges."""

    height: int
    width: int
    side: int

    @classmethod
    @functools.cache
    def of(cls, height: int, width: int) -> "Tiling":
        """Return the tiling that takes the fewest multiplications."""
        return min(cls(height, width, 3), cls(height, width, 4), key=lambda t: t.tiles * t.terms)

    @property
    def across(self) -> int:
        """The tiles in a row."""
        return math.ceil(self.width / self.side)

    @property
    def tiles(self) -> int:
        """The tiles of the board."""
        return math.ceil(self.height / self.side) * self.across

    @property
    def terms(self) -> int:
        """The multiplications for each tile and pair of channels."""
        return (self.side + 2) ** 2


@functools.cache
def weight_transform(side: int) -> Array:
    """Return float32[terms, 9], which takes a 3x3 kernel to its terms."""
    weights = transforms(side).weights
    return np.kron(weights, weights).astype(np.float32)
