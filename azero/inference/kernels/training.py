"""Let torch train with the kernels."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from azero.base.arrays import Array
from azero.inference.kernels.tiling import Tiling
from azero.inference.kernels.winograd import Convolution, suits, weight_gradient


class Backward(AbstractContextManager[None]):
    """Within it, the weights' gradients are left to another thread, and are ready only at its end.

    No layer waits for them, so the pass goes on meanwhile. The sums are the same either way.
    """

    def __init__(self, spare_core: bool) -> None:
        self._thread = ThreadPoolExecutor(1) if spare_core else None
        self._coming: list[tuple[Tensor, Future[Array]]] | None = None

    def __enter__(self) -> None:
        self._coming = [] if self._thread else None

    def __exit__(self, *error: object) -> None:
        coming, self._coming = self._coming or [], None
        for weight, future in coming:
            gradient = torch.from_numpy(future.result())
            if weight.grad is None:
                weight.grad = torch.empty_like(weight).copy_(gradient)
            else:
                weight.grad += gradient

    def of_weight(self, weight: Tensor, input: Tensor, gradient: Tensor) -> Tensor | None:
        """Return a weight's gradient, or None if it will come later."""
        boards = _boards(input), _boards(gradient)
        hooks = weight._backward_hooks or weight._post_accumulate_grad_hooks
        if self._coming is None or self._thread is None or hooks or not weight.is_leaf:
            return torch.from_numpy(weight_gradient(*boards))
        self._coming.append((weight, self._thread.submit(weight_gradient, *boards)))
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        """A callback may copy the network. The copy does without the thread."""
        return Backward, (False,)


def use_winograd(network: nn.Module, spare_core: bool = False) -> Backward:
    """Have a network's plain 3x3 layers use the kernels in training. No weight changes."""
    backward = Backward(spare_core)
    for layer in network.modules():
        if type(layer) is nn.Conv2d and suits(tuple(layer.weight.shape)):
            plain = layer.stride == layer.dilation == layer.padding == (1, 1) and layer.groups == 1
            if plain and layer.padding_mode == "zeros":
                layer.forward = partial(_forward, layer, backward)  # type: ignore[method-assign]
    return backward


def _forward(layer: nn.Conv2d, backward: Backward, input: Tensor) -> Tensor:
    fits = input.dim() == 4 and input.dtype == torch.float32 and input.shape[1] == layer.in_channels
    if not (fits and layer.training):  # in eval mode it may be traced, which cannot see the kernels
        return nn.Conv2d.forward(layer, input)
    out: Tensor = _Convolve.apply(input, layer.weight, layer.bias, backward)  # type: ignore[no-untyped-call]
    # As in torch, the channels come last only if they did: a later `view` may count on it.
    return out.contiguous() if input.is_contiguous() and layer.weight.is_contiguous() else out


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, input: Tensor, weight: Tensor, bias: Tensor | None, backward: Backward
    ) -> Tensor:
        context.within = backward
        context.save_for_backward(input, weight)
        shift = np.zeros(len(weight)) if bias is None else bias.detach().numpy()
        return _convolve(input, weight.detach().numpy(), shift)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        input, weight = context.saved_tensors
        wants_input, wants_weight, wants_bias, _ = context.needs_input_grad
        in_torch = torch.is_grad_enabled()  # a loss holds this gradient, so it needs its own
        of_input = of_weight = None
        if wants_weight and in_torch:
            of_weight = conv2d_weight(input, weight.shape, gradient, padding=1)
        elif wants_weight:
            of_weight = context.within.of_weight(weight, input, gradient)
        if wants_input and (in_torch or not suits(weight.transpose(0, 1).shape)):
            of_input = nn.functional.conv_transpose2d(gradient, weight, padding=1)
        elif wants_input:
            turned = weight.detach().numpy().transpose(1, 0, 2, 3)[:, :, ::-1, ::-1]
            of_input = _convolve(gradient, turned, np.zeros(len(turned)))
        return of_input, of_weight, gradient.sum((0, 2, 3)) if wants_bias else None, None


def _convolve(input: Tensor, weight: Array, bias: Array) -> Tensor:
    out = Convolution(weight, bias, Tiling.of(*input.shape[2:]))(_boards(input))
    return torch.from_numpy(out.transpose(0, 3, 1, 2))


def _boards(planes: Tensor) -> Array:
    return planes.detach().numpy().transpose(0, 2, 3, 1)
