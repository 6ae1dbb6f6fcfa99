"""3x3 convolutions in 8 bits, for CPUs with AVX-512 VNNI. Boards have their channels last.

The kernel works on one cell of several boards at once. They all lack the same neighbours, so it
skips the padding, which on a small board is a quarter of the work.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from azero.base.arrays import Array
from azero.inference.kernels.simd import ByteProgram, Value, address_of, cpu_has
from azero.inference.kernels.winograd import aligned

_LANES = 16
_WORD = 4
"""The bytes that a lane multiplies at once. The kernel's addresses count in such words."""
_VECTORS, _SUMS = 4, 24
"""The block of sums that stays in registers has at most so many for a board, and in all."""
_BOARDS = (8, 4)
_LAST_BOARDS = 2
"""The size of the blocks that finish a batch."""
_BUFFERS = 3
"""A tower needs room for a layer's input, its skip and its output."""


def suits(weight_shape: tuple[int, ...]) -> bool:
    """Tell whether the kernel takes such a weight on this CPU. It pads by 1, and has no stride."""
    return cpu_has("avx512vnni") and weight_shape[2:] == (3, 3) and weight_shape[0] % _LANES == 0


class Convolution:
    """Gives `sums * factors + offsets + skip * skip_factor`, rounded to the nearest uint8."""

    def __init__(
        self, weight: Array, factors: Array, offsets: Array, skip_factor: float, zero: int = 0
    ) -> None:
        """`zero` is the input's level that stands for 0, as the padding does."""
        self.outputs, self.inputs = weight.shape[:2]
        self._block = next(size for size in _BOARDS if size * _vectors(len(weight)) <= _SUMS)
        self._padding = -weight.shape[1] % _WORD
        words = self.padded(weight.transpose(0, 2, 3, 1)).reshape(len(weight), -1, _WORD)
        self._weights = aligned(words.shape[1], len(weight)).view(np.int8)
        self._weights[:] = words.swapaxes(0, 1).reshape(self._weights.shape)
        self._factors = np.append(factors, skip_factor)
        self._offsets = offsets
        self._excess = zero * weight.sum(axis=1).transpose(1, 2, 0) * factors
        """[3, 3, outputs]: what a neighbour adds to the output if all its levels stand for 0."""
        self._scalings: dict[tuple[int, int], Array] = {}

    def __call__(self, boards: Array, skip: Array | None = None) -> Array:
        boards = self.padded(boards)
        count, height, width, inputs = boards.shape
        assert boards.dtype == np.uint8 and 9 * inputs == _WORD * len(self._weights)
        out = aligned(count, height, width, self.outputs // _WORD).view(np.uint8)
        if skip is not None and skip.shape != out.shape:
            skip = np.broadcast_to(skip, out.shape)
        added = out if skip is None else np.ascontiguousarray(skip, np.uint8)
        _run(np.array(self.calls(boards, None if skip is None else added, out), np.int64))
        return out

    def calls(self, boards: Array, skip: Array | None, out: Array) -> list[list[int]]:
        """List the calls of kernels that fill `out`, as rows for `_run`. All are contiguous."""
        count, height, width, inputs = boards.shape
        shape = _Shape(height, width, inputs // _WORD, self.outputs)
        scaling = self._scaling(height, width)
        whole = count - count % self._block
        calls = []
        for block, rows in (self._block, slice(0, whole)), (_LAST_BOARDS, slice(whole, count)):
            if size := rows.stop - rows.start:
                kernel = address_of(_compile(shape, block, skip is not None))
                added = out if skip is None else skip
                arrays = boards[rows], self._weights, scaling, added[rows], out[rows]
                calls.append([kernel, size, *(array.ctypes.data for array in arrays)])
        return calls

    def _scaling(self, height: int, width: int) -> Array:
        """Return the offsets of each cell, as its neighbours differ, and then the factors."""
        if (height, width) not in self._scalings:
            inside = sliding_window_view(np.pad(np.ones((height, width)), 1), (3, 3))
            offsets = self._offsets - np.tensordot(inside, self._excess)
            scaling = aligned(offsets.size + len(self._factors))
            self._scalings[height, width] = np.concatenate(
                [offsets.ravel(), self._factors], out=scaling
            )
        return self._scalings[height, width]

    def padded(self, array: Array) -> Array:
        """Return a contiguous array whose channels fill whole words."""
        if not self._padding:
            return np.ascontiguousarray(array)
        wider = np.zeros((*array.shape[:-1], array.shape[-1] + self._padding), array.dtype)
        wider[..., : -self._padding] = array
        return wider


class Tower:
    """Convolutions of one width in a row, each of which may add the input of the one before it.

    A small batch spends much of its time in Python between the layers. Here they are a single call,
    during which other threads can run. Its answer lasts only until the next one.
    """

    def __init__(self, layers: Sequence[tuple[Convolution, bool]]) -> None:
        """With each layer comes whether it adds that skip."""
        self._layers = layers
        self._input = np.empty(0, np.uint8)
        self._buffers: list[Array] = []
        self._calls: dict[int, Array] = {}
        """By the size of the batch."""

    def __call__(self, boards: Array) -> Array:
        count = len(boards)
        if count > len(self._input) or boards.shape[1:3] != self._input.shape[1:3]:
            self._make_room(boards)
        if count not in self._calls:
            self._calls[count] = self._list_calls(count)
        self._input[:count, :, :, : boards.shape[3]] = boards
        _run(self._calls[count])
        return self._buffers[(len(self._layers) - 1) % _BUFFERS][:count]

    def _make_room(self, boards: Array) -> None:
        first = self._layers[0][0]
        self._input = first.padded(boards).copy()
        shape = *boards.shape[:3], first.outputs // _WORD
        self._buffers = [aligned(*shape).view(np.uint8) for _ in range(_BUFFERS)]
        self._calls = {}

    def _list_calls(self, count: int) -> Array:
        calls = []
        earlier = source = self._input[:count]
        for number, (layer, adds_skip) in enumerate(self._layers):
            out = self._buffers[number % _BUFFERS][:count]
            calls += layer.calls(source, earlier if adds_skip else None, out)
            earlier, source = source, out
        return np.array(calls, np.int64)


def _run(calls: Array) -> None:
    if len(calls):
        _caller()(len(calls), calls.ctypes.data)


@functools.cache
def _caller() -> Callable[..., None]:
    code = ByteProgram(arrays=1, lanes=_LANES)
    with code.loop(code.count) as row:
        code.call_row(code.arrays[0], row, arrays=5)
    return code.compile()


class _Shape(NamedTuple):
    height: int
    width: int
    words: int
    """Of a cell of the input."""
    outputs: int


def _vectors(outputs: int) -> int:
    """Return how many vectors of output channels are summed together."""
    return max(count for count in range(1, _VECTORS + 1) if outputs // _LANES % count == 0)


@functools.cache
def _compile(shape: _Shape, block: int, adds_skip: bool) -> Callable[..., None]:
    """Compile `run(B, boards, weights, scaling, skip, out)`, for so many boards in a `block`."""
    code = ByteProgram(arrays=5, lanes=_LANES)
    cells = shape.height * shape.width
    _, _, all_offsets, skip, out = code.arrays
    all_factors = code.at(all_offsets, cells * shape.outputs)
    channels = range(0, _vectors(shape.outputs) * _LANES, _LANES)
    with code.loop(code.count, block) as first:
        last = code.index(-1, (code.count, 1))  # a short block repeats the last board
        boards = [code.least(code.index(row, (first, 1)), last) for row in range(block)]
        with code.loop(shape.outputs, channels.stop) as group, code.loop(cells) as cell:
            sums = iter(_sums(code, shape, boards, cell, group, channels))
            for board in boards:
                for channel in channels:
                    factors = code.load(code.at(all_factors, channel, (group, 1)))
                    offsets = code.load(
                        code.at(all_offsets, channel, (cell, shape.outputs), (group, 1))
                    )
                    level = code.add(code.multiply(code.to_floats(next(sums)), factors), offsets)
                    steps = (board, cells * shape.outputs), (cell, shape.outputs), (group, 1)
                    place = code.index(channel, *steps)
                    if adds_skip:
                        factor = code.load_one(code.at(all_factors, shape.outputs))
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
