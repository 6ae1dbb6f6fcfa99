"""The default optimizer: Muon for the tower's convolutions, and AdamW for all else."""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_STEP = 0.3
"""An update's root mean square, in learning rates. It is about that of AdamW."""
_QUINTIC = 3.4445, -4.7750, 2.0315
"""Five rounds of this polynomial take any singular value to about 1 (Jordan et al., 2024)."""


class Muon(torch.optim.AdamW):
    """Moves each matrix along its orthogonalised momentum, so that rare directions learn too.

    `torch.optim.Muon` takes no convolutions, and works in bf16, which is slow on many CPUs.
    """

    def __init__(self, network: nn.Module, matrices: list[Tensor], **adamw: Any) -> None:
        """`matrices` are weights of `network`, all of one shape."""
        others = [own for own in network.parameters() if all(own is not m for m in matrices)]
        groups: list[dict[str, Any]] = [{"params": others}, {"params": matrices}]
        super().__init__(groups, **adamw)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group, directions = self.param_groups[1], list[Tensor]()
        for matrix in group["params"]:
            state = self.state[matrix]
            if not state:  # AdamW, which loads the state, expects a step in each entry
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            directions.append(matrix.grad.lerp(state["momentum"], _MOMENTUM).flatten(1))
            matrix.grad = None  # so that AdamW passes it by
        updates = orthogonalised(torch.stack(directions))
        size = group["lr"] * _STEP * updates.shape[2] ** 0.5
        for matrix, update in zip(group["params"], updates, strict=True):
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update.view(matrix.shape), alpha=size)
        super().step()


def orthogonalised(matrices: Tensor) -> Tensor:
    """Return [N, rows, columns] with the same singular vectors, and singular values near 1."""
    a, b, c = _QUINTIC
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
