"""The built-in tower's forward and backward pass in training, without torch between the layers.

The kernels add the shortcuts and apply the ReLUs, in both directions. That spares as many passes
over the activations, which in a small network take a third as long as the convolutions.
"""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from azero.base.arrays import Array
from azero.base.jit import bare_kernel
from azero.inference.kernels.tiling import Tiling
from azero.inference.kernels.training import as_boards
from azero.inference.kernels.winograd import Convolution, weight_gradient
from azero.net.networks import has_hooks
from azero.net.resnet import ResidualNet

_WORTH_A_THREAD = 4_000_000
"""The products of a layer's 1x1 counterpart, from which another core saves more than it costs."""


def fuse(network: ResidualNet, spare_core: bool) -> None:
    """Have a network take this way in training. It gives no gradient of a gradient."""
    _compile()
    network.trunk = partial(_trunk, network, spare_core)  # type: ignore[method-assign]
    network._pooled = partial(_pooled, network)  # type: ignore[method-assign]


def _compile() -> None:
    """Use each of Numba's kernels once, before a run's clock starts."""
    cells, pooled = np.zeros((2, 2, 2, 2), np.float32)
    places = np.zeros((2, 2), np.int32)
    _pool(cells, pooled, places)
    _unpool(pooled, places, cells)
    _add_rows(cells[0], pooled[0, 0])


def _trunk(network: ResidualNet, spare_core: bool, planes: Tensor) -> Tensor:
    layers = [network.stem, *(layer for block in network.tower for layer in block.children())]
    if not network.training or planes.requires_grad or has_hooks(network.stem, network.tower):
        return ResidualNet.trunk(network, planes)
    parameters = [weight for layer in layers for weight in (layer.weight, layer.bias)]
    return _Tower.apply(planes, spare_core, *parameters)  # type: ignore[no-untyped-call]


def _pooled(network: ResidualNet, features: Tensor) -> tuple[Tensor, Tensor]:
    if not network.training:
        return ResidualNet._pooled(network, features)
    return _Pool.apply(features).unbind(1)  # type: ignore[no-untyped-call]


class _Tower(torch.autograd.Function):
    """Layer 0 is the stem. Each later even one ends a block, and adds the block's input."""

    @staticmethod
    def forward(context: Any, planes: Tensor, spare_core: bool, *parameters: Tensor) -> Tensor:
        tiling = Tiling.of(*planes.shape[2:])
        arrays = [parameter.detach().numpy() for parameter in parameters]
        inputs = [as_boards(planes)]
        for layer, (weight, bias) in enumerate(zip(arrays[::2], arrays[1::2], strict=True)):
            skip = inputs[layer - 1] if layer and layer % 2 == 0 else None
            inputs.append(Convolution(weight, bias, tiling)(inputs[layer], skip, relu=True))
        features = _planes(inputs.pop())
        context.inputs = inputs
        products = features.numel() * features.shape[1]
        context.beside = spare_core and products >= _WORTH_A_THREAD
        context.save_for_backward(features, *parameters[::2])
        return features

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_features: Tensor) -> tuple[Tensor | None, ...]:
        features, *weights = context.saved_tensors
        tiling = Tiling.of(*features.shape[2:])
        inputs = context.inputs
        no_bias = np.zeros(features.shape[1], np.float32)
        gradient = as_boards(torch.ops.aten.threshold_backward(of_features, features, 0))
        later = None
        answers: list[Callable[[], Sequence[Tensor]]] = []
        for layer in reversed(range(len(weights))):
            work = partial(_of_parameters, inputs[layer], gradient)
            # No layer waits for these. The sums are the same on either thread.
            in_thread = context.beside and layer > 0
            answers.append(_thread().submit(work).result if in_thread else partial(tuple, work()))
            if layer:
                turned = weights[layer].numpy().transpose(1, 0, 2, 3)[:, :, ::-1, ::-1]
                skip = later if layer % 2 else None
                back = Convolution(turned, no_bias, tiling)
                later, gradient = gradient, back(gradient, skip, gate=inputs[layer])
        return None, None, *(part for answer in reversed(answers) for part in answer())


def _of_parameters(boards: Array, gradient: Array) -> tuple[Tensor, Tensor]:
    """Return the gradients of a layer's weight and of its bias."""
    of_weight = torch.from_numpy(weight_gradient(boards, gradient))
    of_bias = np.zeros(gradient.shape[3], np.float32)
    _add_rows(np.ascontiguousarray(gradient).reshape(-1, len(of_bias)), of_bias)
    return of_weight, torch.from_numpy(of_bias)


@functools.cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


class _Pool(torch.autograd.Function):
    """Each channel's mean and maximum. Of equal maxima, the first gets the gradient."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        count, channels, *_ = context.shape = features.shape
        cells = np.ascontiguousarray(as_boards(features)).reshape(count, -1, channels)
        pooled = np.empty((count, 2, channels), np.float32)
        context.places = np.zeros((count, channels), np.int32)
        _pool(cells, pooled, context.places)
        return torch.from_numpy(pooled)

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_pooled: Tensor) -> Tensor:
        count, channels, height, width = context.shape
        of_cells = np.empty((count, height * width, channels), np.float32)
        _unpool(of_pooled.contiguous().numpy(), context.places, of_cells)
        return _planes(of_cells.reshape(count, height, width, channels))


@bare_kernel
def _pool(cells: Array, pooled: Array, places: Array) -> None:
    for row in range(len(cells)):
        means, maxima, its_places = pooled[row, 0], pooled[row, 1], places[row]
        for channel in range(len(means)):
            means[channel] = 0
            maxima[channel] = -np.inf
        for cell in range(cells.shape[1]):
            values = cells[row, cell]
            for channel in range(len(means)):
                value = values[channel]
                means[channel] += value
                its_places[channel] = cell if value > maxima[channel] else its_places[channel]
                maxima[channel] = max(maxima[channel], value)
        for channel in range(len(means)):
            means[channel] /= cells.shape[1]


@bare_kernel
def _unpool(of_pooled: Array, places: Array, of_cells: Array) -> None:
    share = np.float32(1 / of_cells.shape[1])
    for row in range(len(of_cells)):
        for cell in range(of_cells.shape[1]):
            for channel in range(of_cells.shape[2]):
                of_cells[row, cell, channel] = share * of_pooled[row, 0, channel]
        for channel in range(of_cells.shape[2]):
            of_cells[row, places[row, channel], channel] += of_pooled[row, 1, channel]


@bare_kernel
def _add_rows(table: Array, sums: Array) -> None:
    for row in range(len(table)):
        for column in range(len(sums)):
            sums[column] += table[row, column]


def _planes(boards: Array) -> Tensor:
    return torch.from_numpy(boards.transpose(0, 3, 1, 2))
