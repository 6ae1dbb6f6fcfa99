"""Convolve NumPy arrays. Boards have their channels last, and weights are laid out as in torch."""

import math
import threading
from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.net.winograd import kernels
from azero.net.winograd.kernels import Shape
from azero.net.winograd.tiling import Tiling, weight_transform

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

    def __call__(self, boards: Array, skip: Array | None = None, relu: bool = False) -> Array:
        """Return the convolution of `boards`, plus `skip`, and perhaps through a ReLU."""
        shape, boards = self._shape, _widened(boards)
        assert boards.shape[1:] == (shape.tiling.height, shape.tiling.width, shape.inputs)
        out = aligned(*boards.shape[:3], shape.outputs)
        if skip is not None and skip.shape != out.shape:
            skip = np.broadcast_to(skip, out.shape)
        kernel = kernels.convolution(shape, skip is not None, relu)
        added = out if skip is None else _widened(skip)
        _run(kernel, shape, boards, self._terms, self._bias, added, out)
        return out


def weight_gradient(boards: Array, gradient: Array) -> Array:
    """Return the gradient of a layer's weight, from its input and the gradient of its output."""
    tiling, inputs, boards = Tiling.of(*boards.shape[1:3]), boards.shape[3], _widened(boards)
    shape = Shape(tiling, boards.shape[3], gradient.shape[3])
    assert boards.shape[:3] == gradient.shape[:3] and shape.outputs % _LANES == 0
    sums = aligned(tiling.terms, shape.inputs, shape.outputs)
    sums.fill(0)
    _run(kernels.weight_gradient(shape), shape, boards, _widened(gradient), sums)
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
