"""Find out whether a user's network could be recorded as a CUDA graph."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class _Watch(TorchDispatchMode):
    def __init__(self, device: torch.device) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._device = device
        self.needs_the_cpu = False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        tensors = [leaf for leaf in tree_leaves([args, kwargs, result]) if isinstance(leaf, Tensor)]
        reads_values = not _READS_VALUES.isdisjoint(func.tags)
        if func is torch.ops.aten.index.Tensor:  # only a mask makes the shape depend on values
            reads_values = any(tensor.dtype == torch.bool for tensor in tensors[1:])
        brings_values = func is torch.ops.aten.lift_fresh.default
        elsewhere = any(tensor.device != self._device for tensor in tensors)
        self.needs_the_cpu |= reads_values or brings_values or elsewhere
        return result


@torch.no_grad()
def stays_on_the_device(function: Callable[[Tensor], object], planes: Tensor) -> bool:
    """Tell whether a call moves no values to or from the CPU, as `.item()` or `x[mask]` would."""
    function(planes)  # it may fill a cache of its own
    with _Watch(planes.device) as watch:
        function(planes)
    return not watch.needs_the_cpu
