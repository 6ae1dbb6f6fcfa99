"""3x3 convolutions in fp32, with a third to a quarter of the multiplications.

The method is Lavin and Gray's (2016), "Fast algorithms for convolutional neural networks". Its
compiled steps go from patches to terms, take a matrix product for each term, and go back to tiles.
Boards are float32[B, height, width, channels]. They are taken a few at a time, so that their terms
stay in the CPU's cache. Those are float32[terms, tiles of the few boards, channels].
"""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.inference.kernels.simd import Program, Value, cpu_has
from azero.inference.kernels.tiling import Tiling, weight_transform

_TILES_AT_ONCE = 36
_TILES_IN_REGISTERS, _CHANNELS_IN_REGISTERS = 6, 4
"""The rows of a block of sums."""
_SUMS_IN_REGISTERS = {8: 12, 16: 24}
"""By the lanes of a vector. CPUs with the wider ones also have twice the registers."""
_GAP = 16
"""Floats between one term's matrix and the next, so that they fall on different cache lines."""

Grid = list[list[Value]]
Matrices = Sequence[Array]
"""One that acts down a tile, and one that acts across it."""


class Shape(NamedTuple):
    """A convolution's sizes. Both counts of channels are multiples of 8."""

    tiling: Tiling
    inputs: int
    outputs: int

    @property
    def lanes(self) -> int:
        """The floats in a vector."""
        return math.gcd(16 if cpu_has("avx512f") else 8, self.inputs, self.outputs)

    @property
    def boards(self) -> int:
        """The boards that are taken at a time."""
        return math.ceil(_TILES_AT_ONCE / self.tiling.tiles)

    @property
    def term_size(self) -> int:
        """The floats from one term to the next. The last block of tiles may reach beyond them."""
        tiles = self.boards * self.tiling.tiles + _TILES_IN_REGISTERS
        return tiles * max(self.inputs, self.outputs) + _GAP

    @property
    def scratch_size(self) -> int:
        """The floats that a kernel works in: zeros, a place for waste, and two sets of terms."""
        return (2 + 2 * self.tiling.terms) * self.term_size


@functools.cache
def convolution(shape: Shape, adds_skip: bool, relu: bool, gated: bool) -> Callable[..., None]:
    """Compile `run(B, scratch, boards, weights, bias, skip, gate, out)`.

    The weights are terms, [terms, inputs, outputs]. `skip` and `gate` are shaped like `out`.
    """
    code = _Kernel(shape, arrays=7)
    _, boards, weights, bias, skip, gate, out = code.arrays
    with code.few_boards() as (first, tiles):
        code.spread(boards, first, tiles, shape.inputs, code.of_inputs, code.left)
        with code.loop(shape.tiling.terms) as term:
            code.product(
                _Matrix(code.at(code.left, 0, (term, shape.term_size)), shape.inputs, 1),
                code.at(weights, 0, (term, shape.inputs * shape.outputs)),
                code.at(code.right, 0, (term, shape.term_size)),
                _Sizes(tiles, _TILES_IN_REGISTERS, shape.inputs),
            )
        finish = _Finish(bias, skip if adds_skip else None, relu, gate if gated else None)
        code.gather(out, first, tiles, finish)
    return code.compile()


@functools.cache
def _weight_sums(shape: Shape) -> Callable[..., None]:
    """Compile `run(B, scratch, boards, the outputs' gradient, sums)`.

    It adds the gradient of the weights' terms to `sums`, [terms, inputs, outputs].
    """
    code = _Kernel(shape, arrays=4)
    _, boards, gradient, sums = code.arrays
    with code.few_boards() as (first, tiles):
        code.spread(boards, first, tiles, shape.inputs, code.of_inputs, code.left)
        backwards = [matrix.T for matrix in code.of_outputs]
        code.spread(gradient, first, tiles, shape.outputs, backwards, code.right)
        with code.loop(shape.tiling.terms) as term:
            code.product(
                _Matrix(code.at(code.left, 0, (term, shape.term_size)), 1, shape.inputs),
                code.at(code.right, 0, (term, shape.term_size)),
                code.at(sums, 0, (term, shape.inputs * shape.outputs)),
                _Sizes(shape.inputs, _CHANNELS_IN_REGISTERS, tiles),
                adds=True,
            )
    return code.compile()


class _Matrix(NamedTuple):
    array: Value
    row_step: int
    column_step: int


class _Sizes(NamedTuple):
    rows: Value | int
    rows_at_once: int
    depth: Value | int
    """The products in each sum."""


class _Finish(NamedTuple):
    """What is done to the outputs, in this order."""

    bias: Value
    skip: Value | None
    relu: bool
    gate: Value | None


class _Kernel(Program):
    """The steps that both kernels are made of."""

    def __init__(self, shape: Shape, arrays: int) -> None:
        super().__init__(arrays, shape.lanes)
        self.shape, self.tiling = shape, shape.tiling
        self.of_inputs = [axis.inputs for axis in shape.tiling.axes]
        self.of_outputs = [axis.outputs for axis in shape.tiling.axes]
        self.zeros, self.waste, self.left, self.right = (
            self.at(self.arrays[0], start * shape.term_size)
            for start in (0, 1, 2, 2 + shape.tiling.terms)
        )

    @contextlib.contextmanager
    def few_boards(self) -> Iterator[tuple[Value, Value]]:
        """Loop over the batch. Give the first of the few boards, and the count of their tiles."""
        most = self.shape.boards
        with self.loop(self.count, most) as first:
            left = self.index(0, (self.count, 1), (first, -1))
            boards = self.if_below(left, most, left, self.index(most))
            yield first, self.index(0, (boards, self.tiling.tiles))

    def spread(
        self,
        boards: Value,
        first: Value,
        tiles: Value,
        channels: int,
        matrices: Matrices,
        terms: Value,
    ) -> None:
        """Transform each tile, with as much border as the matrices take, into its terms."""
        border = (matrices[0].shape[1] - self.tiling.rows) // 2
        with self.loop(tiles) as tile:
            cells = self._cells(boards, first, tile, channels, border, self.zeros)
            with self.loop(channels, self.lanes) as channel:
                patch = [[self.load(self.at(c, 0, (channel, 1))) for c in row] for row in cells]
                its_terms = self.at(terms, 0, (tile, channels), (channel, 1))
                for term, vector in enumerate(self._transformed(matrices, patch)):
                    self.store(self.at(its_terms, term * self.shape.term_size), vector)

    def gather(self, out: Value, first: Value, tiles: Value, finish: _Finish) -> None:
        """Transform the products back into tiles, and finish those."""
        bias, skip, relu, gate = finish
        columns = self.tiling.columns
        channels, size = self.shape.outputs, self.shape.term_size
        with self.loop(tiles) as tile:
            cells = self._cells(out, first, tile, channels, 0, self.waste)
            skips = skip and self._cells(skip, first, tile, channels, 0, self.zeros)
            gates = gate and self._cells(gate, first, tile, channels, 0, self.zeros)
            with self.loop(channels, self.lanes) as channel:
                products = self.at(self.right, 0, (tile, channels), (channel, 1))
                span = range(columns + 2)
                terms = [
                    [self.load(self.at(products, (i * len(span) + j) * size)) for j in span]
                    for i in range(self.tiling.rows + 2)
                ]
                # The term for the point 1 in both directions goes into each output once.
                terms[1][1] = self.add(terms[1][1], self.load(self.at(bias, 0, (channel, 1))))
                vectors = self._transformed(self.of_outputs, terms)
                places = product(range(self.tiling.rows), range(columns))
                for (i, j), vector in zip(places, vectors, strict=True):
                    if skips:
                        vector = self.add(vector, self.load(self.at(skips[i][j], 0, (channel, 1))))
                    finished = self.relu(vector) if relu else vector
                    if gates:
                        opening = self.load(self.at(gates[i][j], 0, (channel, 1)))
                        finished = self.where_positive(opening, finished)
                    self.store(self.at(cells[i][j], 0, (channel, 1)), finished)

    def product(
        self, left: _Matrix, right: Value, out: Value, sizes: _Sizes, adds: bool = False
    ) -> None:
        """Write or add `left @ right` to `out`. Those two have a column for each output channel."""
        columns = self.shape.outputs
        most = _SUMS_IN_REGISTERS[self.lanes] // sizes.rows_at_once
        vectors = max(count for count in range(1, most + 1) if columns // self.lanes % count == 0)
        width = vectors * self.lanes
        block = list(product(range(sizes.rows_at_once), range(0, width, self.lanes)))
        with self.loop(columns, width) as column, self.loop(sizes.rows, sizes.rows_at_once) as row:
            corner = self.at(out, 0, (row, columns), (column, 1))
            places = [self.at(corner, i * columns + j) for i, j in block]
            sums = [self.load(place) if adds else self.filled(0) for place in places]
            lefts = self.at(left.array, 0, (row, left.row_step))
            rights = self.at(right, 0, (column, 1))
            with self.loop(sizes.depth, carried=sums) as k:
                for n, (i, j) in enumerate(block):
                    factor = self.load_one(self.at(lefts, i * left.row_step, (k, left.column_step)))
                    vector = self.load(self.at(rights, j, (k, columns)))
                    sums[n] = self.add(sums[n], self.multiply(factor, vector))
            for place, total in zip(places, sums, strict=True):
                self.store(place, total)

    def _cells(
        self, boards: Value, first: Value, tile: Value, channels: int, border: int, outside: Value
    ) -> Grid:
        """Point to the cells of a tile and its border, and to `outside` beyond the board."""
        height, width, rows, columns = self.tiling
        board, within = self.divide(tile, self.tiling.tiles)
        down, across = self.divide(within, self.tiling.across)
        size = height * width * channels
        start = self.at(boards, 0, (first, size), (board, size))
        corner = self.at(start, 0, (down, rows * width * channels), (across, columns * channels))

        def cell(i: int, j: int) -> Value:
            source = self.at(corner, (i * width + j) * channels)
            source = self.if_below(self.index(i, (down, rows)), height, source, outside)
            return self.if_below(self.index(j, (across, columns)), width, source, outside)

        span = range(-border, columns + border)
        return [[cell(i, j) for j in span] for i in range(-border, rows + border)]

    def _transformed(self, matrices: Matrices, grid: Grid) -> Iterator[Value]:
        """Yield `down @ grid @ across.T`, row by row."""
        down, across = matrices
        by_column = zip(*grid, strict=True)
        columns = [[self._weighted(row, column) for row in down] for column in by_column]
        for vectors in zip(*columns, strict=True):
            for row in across:
                yield self._weighted(row, vectors)

    def _weighted(self, factors: Array, vectors: Sequence[Value]) -> Value:
        """Return a weighted sum. LLVM leaves out the multiplications by 1 and -1."""
        used = sorted(factors.nonzero()[0].tolist(), key=lambda index: factors[index] != 1)
        parts = [self.multiply(self.filled(factors[index]), vectors[index]) for index in used]
        return functools.reduce(self.add, parts)


_LANES = 8
_CACHE_LINE = 64
_of_thread = threading.local()

# Once glibc has freed so large a block, it keeps smaller ones for reuse. Else it would give each
# layer's output back to the system, and take a page fault for every 4 kB of the next.
np.empty(30 * 2**20, np.uint8)


def suits(weight_shape: tuple[int, ...]) -> bool:
    """Tell whether the kernels take such a weight. They pad by 1, and have no stride."""
    return weight_shape[2:] == (3, 3) and weight_shape[0] % _LANES == 0


class Convolution:
    """A layer with fixed weights, for boards of one size."""

    def __init__(self, weight: Array, bias: Array, tiling: Tiling) -> None:
        outputs, inputs = weight.shape[:2]
        self._shape = Shape(tiling, inputs + -inputs % _LANES, outputs)
        self._terms = aligned(tiling.terms, self._shape.inputs, outputs)
        self._terms[:, inputs:] = 0
        # A small product for each input: for one large one, NumPy would wake all its threads.
        by_input = np.ascontiguousarray(weight.transpose(1, 2, 3, 0)).reshape(inputs, 9, outputs)
        np.matmul(weight_transform(tiling), by_input, out=self._terms[:, :inputs].swapaxes(0, 1))
        self._bias = np.ascontiguousarray(bias, np.float32)

    def __call__(
        self,
        boards: Array,
        skip: Array | None = None,
        relu: bool = False,
        gate: Array | None = None,
    ) -> Array:
        """Return the convolution of `boards`, plus `skip`, and perhaps through a ReLU.

        It is 0 wherever a `gate` is not positive, as the gradient behind a ReLU is.
        """
        shape = self._shape
        boards = _widened(boards)
        assert boards.shape[1:] == (shape.tiling.height, shape.tiling.width, shape.inputs)
        out = aligned(*boards.shape[:3], shape.outputs)
        if skip is not None and skip.shape != out.shape:
            skip = np.broadcast_to(skip, out.shape)
        kernel = convolution(shape, skip is not None, relu, gate is not None)
        added = out if skip is None else _widened(skip)
        opening = out if gate is None else _widened(gate)
        assert opening.shape == out.shape
        _run(kernel, shape, boards, self._terms, self._bias, added, opening, out)
        return out


def weight_gradient(boards: Array, gradient: Array) -> Array:
    """Return the gradient of a layer's weight, from its input and the gradient of its output."""
    tiling = Tiling.of(*boards.shape[1:3])
    inputs = boards.shape[3]
    boards = _widened(boards)
    shape = Shape(tiling, boards.shape[3], gradient.shape[3])
    assert boards.shape[:3] == gradient.shape[:3] and shape.outputs % _LANES == 0
    sums = aligned(tiling.terms, shape.inputs, shape.outputs)
    sums.fill(0)
    _run(_weight_sums(shape), shape, boards, _widened(gradient), sums)
    by_input = weight_transform(tiling).T @ sums[:, :inputs].swapaxes(0, 1)
    return by_input.transpose(2, 0, 1).reshape(-1, inputs, 3, 3)


def _run(kernel: Callable[..., None], shape: Shape, *arrays: Array) -> None:
    """The layers of one shape share their scratch, which thus stays in the CPU's cache."""
    scratches = vars(_of_thread).setdefault("scratches", {})
    if shape not in scratches:
        scratches[shape] = aligned(shape.scratch_size)
        scratches[shape].fill(0)
    if len(arrays[0]):
        kernel(len(arrays[0]), *[array.ctypes.data for array in (scratches[shape], *arrays)])


def _widened(array: Array) -> Array:
    """Return contiguous float32, with zeros that fill the last axis up to whole vectors."""
    channels = array.shape[-1]
    if channels % _LANES == 0:
        return np.ascontiguousarray(array, np.float32)
    wider = np.zeros((*array.shape[:-1], channels + -channels % _LANES), np.float32)
    wider[..., :channels] = array
    return wider


def aligned(*shape: int) -> Array:
    """Return an empty float32 array that starts on a cache line, so that no vector spans two."""
    memory = np.empty(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, np.float32, memory, -memory.ctypes.data % _CACHE_LINE)
