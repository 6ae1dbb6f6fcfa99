"""3x3 convolutions in 8 bits, for CPUs with AVX-512 VNNI. Boards have their channels last.

The kernel works on one cell of several boards at once. They all lack the same neighbours, so it
skips the padding, which on a small board is a quarter of the work.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.inference.kernels.simd import ByteProgram, Value, cpu_has
from azero.inference.kernels.winograd import aligned

_LANES = 16
_WORD = 4
"""The bytes that a lane multiplies at once. The kernel's addresses count in such words."""
_BOARDS, _VECTORS = 8, 2
"""The size of the block of sums that stays in registers."""


def suits(weight_shape: tuple[int, ...]) -> bool:
    """Tell whether the kernel takes such a weight on this CPU. It pads by 1, and has no stride."""
    return cpu_has("avx512vnni") and weight_shape[2:] == (3, 3) and weight_shape[0] % _LANES == 0


class Convolution:
    """Gives `sums * factors + offsets + skip * skip_factor`, rounded to the nearest uint8."""

    def __init__(self, weight: Array, factors: Array, offsets: Array, skip_factor: float) -> None:
        self._outputs = len(weight)
        self._padding = -weight.shape[1] % _WORD
        words = self._padded(weight.transpose(0, 2, 3, 1)).reshape(len(weight), -1, _WORD)
        self._weights = aligned(words.shape[1], len(weight)).view(np.int8)
        self._weights[:] = words.swapaxes(0, 1).reshape(self._weights.shape)
        self._scaling = np.concatenate([factors, offsets, [skip_factor]], dtype=np.float32)

    def __call__(self, boards: Array, skip: Array | None = None) -> Array:
        boards = self._padded(boards)
        count, height, width, inputs = boards.shape
        assert boards.dtype == np.uint8 and 9 * inputs == _WORD * len(self._weights)
        out = aligned(count, height, width, self._outputs // _WORD).view(np.uint8)
        if skip is not None and skip.shape != out.shape:
            skip = np.broadcast_to(skip, out.shape)
        added = out if skip is None else np.ascontiguousarray(skip, np.uint8)
        kernel = _compile(_Shape(height, width, inputs // _WORD, self._outputs), skip is not None)
        if count:
            arrays = boards, self._weights, self._scaling, added, out
            kernel(count, *[array.ctypes.data for array in arrays])
        return out

    def _padded(self, array: Array) -> Array:
        """Return a contiguous array whose channels fill whole words."""
        if not self._padding:
            return np.ascontiguousarray(array)
        wider = np.zeros((*array.shape[:-1], array.shape[-1] + self._padding), array.dtype)
        wider[..., : -self._padding] = array
        return wider


class _Shape(NamedTuple):
    height: int
    width: int
    words: int
    """Of a cell of the input."""
    outputs: int


@functools.cache
def _compile(shape: _Shape, adds_skip: bool) -> Callable[..., None]:
    """Compile `run(B, boards, weights, scaling, skip, out)`."""
    code = ByteProgram(arrays=5, lanes=_LANES)
    cells = shape.height * shape.width
    _, _, scaling, skip, out = code.arrays
    channels = range(0, math.gcd(shape.outputs, _VECTORS * _LANES), _LANES)
    with code.loop(code.count, _BOARDS) as first:
        last = code.index(-1, (code.count, 1))  # a short block repeats the last board
        boards = [code.least(code.index(row, (first, 1)), last) for row in range(_BOARDS)]
        with code.loop(shape.outputs, channels.stop) as group, code.loop(cells) as cell:
            sums = iter(_sums(code, shape, boards, cell, group, channels))
            for board in boards:
                for channel in channels:
                    its_scaling = code.at(scaling, channel, (group, 1))
                    factors = code.load(its_scaling)
                    offsets = code.load(code.at(its_scaling, shape.outputs))
                    level = code.add(code.multiply(code.to_floats(next(sums)), factors), offsets)
                    steps = (board, cells * shape.outputs), (cell, shape.outputs), (group, 1)
                    place = code.index(channel, *steps)
                    if adds_skip:
                        factor = code.load_one(code.at(scaling, 2 * shape.outputs))
                        level = code.add(level, code.multiply(code.load_bytes(skip, place), factor))
                    code.store_bytes(out, place, level)
    return code.compile()


def _sums(
    code: ByteProgram,
    shape: _Shape,
    boards: list[Value],
    cell: Value,
    group: Value,
    channels: range,
) -> list[Value]:
    """Sum over a cell's neighbours, for each board and each vector of channels.

    The neighbours in a row lie side by side in memory, and so do their weights.
    """
    height, width, words, outputs = shape
    inputs, weights = code.arrays[:2]
    y, x = code.divide(cell, width)
    (up, rows), (left, columns) = _reach(code, y, height), _reach(code, x, width)
    corner = code.at(inputs, 0, (cell, words), (up, -width * words), (left, -words))
    tap = code.index(4, (up, -3), (left, -1))
    sums = [code.no_sums()] * (len(boards) * len(channels))
    with code.loop(rows, carried=sums) as row:
        source = code.at(corner, 0, (row, width * words))
        filters = code.at(
            weights, 0, (tap, words * outputs), (row, 3 * words * outputs), (group, 1)
        )
        with code.loop(code.index(0, (columns, words)), carried=sums) as word:
            vectors = [code.load(code.at(filters, block, (word, outputs))) for block in channels]
            for number, board in enumerate(boards):
                place = code.at(source, 0, (board, height * width * words), (word, 1))
                levels = code.load_one(place)
                for index, vector in enumerate(vectors, number * len(vectors)):
                    sums[index] = code.add_products(sums[index], levels, vector)
    return sums


def _reach(code: ByteProgram, place: Value, size: int) -> tuple[Value, Value]:
    """Along one axis: how many neighbours come before a cell, and how many cells they all span."""
    before = code.least(place, code.index(1))
    after = code.least(code.index(size - 1, (place, -1)), code.index(1))
    return before, code.index(1, (before, 1), (after, 1))
