"""Let torch train with the kernels."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from azero.base.arrays import Array
from azero.inference.kernels.tiling import Tiling
from azero.inference.kernels.winograd import Convolution, suits, weight_gradient


def use_winograd(network: nn.Module) -> None:
    """Have a network's plain 3x3 layers use the kernels in training. No weight changes."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and suits(tuple(layer.weight.shape)):
            plain = layer.stride == layer.dilation == layer.padding == (1, 1) and layer.groups == 1
            if plain and layer.padding_mode == "zeros":
                layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
        elif type(layer) is nn.Conv2d and _is_pointwise(layer):
            layer.forward = partial(_pointwise, layer)  # type: ignore[method-assign]


def _is_pointwise(layer: nn.Conv2d) -> bool:
    plain = layer.kernel_size == layer.stride == (1, 1) and layer.groups == 1
    return plain and layer.padding == (0, 0) and layer.out_channels == 1


def _pointwise(layer: nn.Conv2d, input: Tensor) -> Tensor:
    """For a head's single plane, a matrix product takes under half of a convolution's time."""
    channels_last = input.dim() == 4 and input.is_contiguous(memory_format=torch.channels_last)
    if not (channels_last and layer.training):
        return nn.Conv2d.forward(layer, input)
    cells = nn.functional.linear(input.permute(0, 2, 3, 1), layer.weight.flatten(1), layer.bias)
    return cells.permute(0, 3, 1, 2)


def _forward(layer: nn.Conv2d, input: Tensor) -> Tensor:
    fits = input.dim() == 4 and input.dtype == torch.float32 and input.shape[1] == layer.in_channels
    if not (fits and layer.training):  # in eval mode it may be traced, which cannot see the kernels
        return nn.Conv2d.forward(layer, input)
    out: Tensor = _Convolve.apply(input, layer.weight, layer.bias)  # type: ignore[no-untyped-call]
    # As in torch, the channels come last only if they did: a later `view` may count on it.
    return out.contiguous() if input.is_contiguous() and layer.weight.is_contiguous() else out


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(input, weight)
        shift = np.zeros(len(weight)) if bias is None else bias.detach().numpy()
        return _convolve(input, weight.detach().numpy(), shift)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = context.saved_tensors
        wants_input, wants_weight, wants_bias = context.needs_input_grad
        in_torch = torch.is_grad_enabled()  # a loss holds this gradient, so it needs its own
        of_input = of_weight = None
        if wants_input and (in_torch or not suits(weight.transpose(0, 1).shape)):
            of_input = nn.functional.conv_transpose2d(gradient, weight, padding=1)
        elif wants_input:
            turned = weight.detach().numpy().transpose(1, 0, 2, 3)[:, :, ::-1, ::-1]
            of_input = _convolve(gradient, turned, np.zeros(len(turned)))
        if wants_weight and in_torch:
            of_weight = conv2d_weight(input, weight.shape, gradient, padding=1)
        elif wants_weight:
            of_weight = torch.from_numpy(weight_gradient(as_boards(input), as_boards(gradient)))
        return of_input, of_weight, gradient.sum((0, 2, 3)) if wants_bias else None


def _convolve(input: Tensor, weight: Array, bias: Array) -> Tensor:
    out = Convolution(weight, bias, Tiling.of(*input.shape[2:]))(as_boards(input))
    return torch.from_numpy(out.transpose(0, 3, 1, 2))


def as_boards(planes: Tensor) -> Array:
    return planes.detach().numpy().transpose(0, 2, 3, 1)
