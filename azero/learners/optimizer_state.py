"""A torch optimizer's state as plain arrays, so that storing it needs no pickle."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import torch

from azero.base.arrays import Array


class Optimizer(Protocol):
    """What is needed here of a torch optimizer."""

    param_groups: list[dict[str, Any]]

    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, stored: dict[str, Any], /) -> None: ...


def optimizer_arrays(optimizer: Optimizer) -> dict[str, Array]:
    """Return what the optimizer remembers about each parameter."""
    arrays = {}
    for index, entries in optimizer.state_dict()["state"].items():
        for name, value in entries.items():
            if isinstance(value, torch.Tensor):
                arrays[f"{index}/tensor/{name}"] = value.cpu().numpy()
            elif value is not None:
                arrays[f"{index}/number/{name}"] = np.array(value)
    return arrays


def restore_optimizer(optimizer: Optimizer, arrays: Mapping[str, Array]) -> None:
    """Undo `optimizer_arrays`, on an optimizer that was built in the same way."""
    parameters = [weight for group in optimizer.param_groups for weight in group["params"]]
    state: dict[int, dict[str, object]] = {}
    for key, array in arrays.items():
        index, kind, name = key.split("/", 2)
        value = torch.tensor(array) if kind == "tensor" else array.tolist()
        weight = parameters[int(index)]
        if kind == "tensor" and array.shape == weight.shape:
            # Fused optimizers walk memory in order, so the layout must be the parameter's own.
            value = torch.empty_like(weight, dtype=value.dtype).copy_(value)
        state.setdefault(int(index), {})[name] = value
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
