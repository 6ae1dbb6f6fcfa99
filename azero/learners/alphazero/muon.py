"""Muon: Jordan et al. (2024), "An optimizer for hidden layers in neural networks".

A layer's gradient is large in a few directions and small in most. Muon steps equally far in all.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_SMALLEST_SIDE = 16
"""Narrower layers, such as the heads, are left to Adam, as the biases are."""
_ADAMS_STEP = 0.2
"""The usual size of an entry of Adam's steps. Muon's get the same, so that both share one rate."""
_ROUNDS, _POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)
"""The authors' Newton-Schulz iteration, which takes every singular value to about 1."""


class Muon(torch.optim.AdamW):
    """Muon for the wide layers, with weight decay, and Adam for all other weights."""

    def __init__(
        self, weights: Sequence[nn.Parameter], lr: float, weight_decay: float, fused: bool
    ) -> None:
        groups: list[dict[str, Any]] = [
            {"params": [own for own in weights if _is_wide(own)], "weight_decay": weight_decay},
            {"params": [own for own in weights if not _is_wide(own)], "weight_decay": 0.0},
        ]
        super().__init__(groups, lr=lr, betas=(_MOMENTUM, 0.99), fused=fused)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group, by_shape = self.param_groups[0], defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            steps = orthogonalized(
                torch.stack([self._direction(own).flatten(1) for own in weights])
            )
            size = group["lr"] * _ADAMS_STEP * max(steps.shape[1:]) ** 0.5
            for weight, step in zip(weights, steps, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(step.reshape(weight.shape), alpha=size)
                weight.grad = None  # so that Adam passes it by
        super().step()

    def _direction(self, weight: Any) -> Tensor:
        """Update a weight's momentum, and look ahead along it, as Nesterov does."""
        state = self.state[weight]
        if not state:  # under Adam's names, which loading a state expects
            state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(weight))
        return weight.grad.lerp(state["exp_avg"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)


def orthogonalized(matrices: Tensor) -> Tensor:
    """Return [B, rows, columns] with the same singular vectors, and singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    linear, cubic, quintic = _POLYNOMIAL
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ROUNDS):
        square = x @ x.mT
        x = x.baddbmm(square.baddbmm(square, square, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def _is_wide(weight: Tensor) -> bool:
    return weight.dim() >= 2 and min(weight.flatten(1).shape) >= _SMALLEST_SIDE
