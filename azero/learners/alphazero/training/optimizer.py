"""The trainer's optimizers, and their learning rate."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from azero.base.errors import InputError
from azero.base.plugins import instantiate
from azero.learners.alphazero.settings import AlphaZeroSettings, OptimizerConfig
from azero.learners.schedule import rate_factor, scheduled


def learning_rate(config: AlphaZeroSettings, progress: float) -> float:
    if config.schedule.lr:
        return scheduled(config.schedule.lr, progress)
    return config.optimizer.lr * rate_factor(progress, config.trainer.decay_from)


_MOMENTUM = 0.9
_SMALLEST_SIDE = 16
"""Narrower layers, such as the heads, are left to Adam, as the biases are."""
_ADAMS_STEP = 0.2
"""The usual size of an entry of Adam's steps. Muon's get the same, so that both share one rate."""
_ADAM: dict[str, Any] = {
    "beta1": _MOMENTUM,
    "beta2": 0.99,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}
_ROUNDS = 5
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
"""The authors' Newton-Schulz iteration, which takes every singular value to about 1."""


class _States(dict[Tensor, dict[str, Tensor]]):
    def __init__(self, new_state: Callable[[Tensor], dict[str, Tensor]]) -> None:
        self._new_state = new_state

    def __missing__(self, weight: Tensor) -> dict[str, Tensor]:
        return self.setdefault(weight, self._new_state(weight))


class Muon:
    """Muon for the wide layers, with weight decay, and Adam for all other weights.

    A layer's gradient is large in a few directions and small in most. Muon steps equally far in
    all (Jordan et al., 2024, "An optimizer for hidden layers in neural networks").

    It has the methods of torch's optimizers, but not their base class, which loads torch's
    compiler and so adds a second to every start.
    """

    def __init__(
        self, weights: Sequence[nn.Parameter], lr: float, weight_decay: float, fused: bool
    ) -> None:
        self._wide = [weight for weight in weights if _is_wide(weight)]
        self._narrow = [weight for weight in weights if not _is_wide(weight)]
        self._weight_decay, self._fused = weight_decay, fused
        self.param_groups: list[dict[str, Any]] = [{"params": self._wide + self._narrow, "lr": lr}]
        self.state = _States(self._new_state)
        """What it remembers about each weight. As in torch, deleting an entry resets it."""

    def zero_grad(self) -> None:
        for weight in self.param_groups[0]["params"]:
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        """The rate may be a tensor, so that a CUDA graph can vary it."""
        rate = self.param_groups[0]["lr"]
        by_shape = defaultdict[torch.Size, list[Tensor]](list)
        for weight in self._wide:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            steps = orthogonalized(self._directions(weights))
            steps *= rate * (_ADAMS_STEP * max(steps.shape[1:]) ** 0.5)
            torch._foreach_mul_(weights, 1 - rate * self._weight_decay)
            torch._foreach_sub_(weights, steps.reshape(-1, *weights[0].shape).unbind())
        self._step_by_adam([weight for weight in self._narrow if weight.grad is not None], rate)

    def state_dict(self) -> dict[str, Any]:
        """Return what it remembers about each weight, by the weight's place."""
        return {"state": dict(enumerate(self._states_in_order()))}

    def load_state_dict(self, stored: Mapping[str, Any]) -> None:
        states = self._states_in_order()
        for index, entries in stored["state"].items():
            for name, tensor in entries.items():
                states[index][name].copy_(tensor)

    def _states_in_order(self) -> list[dict[str, Tensor]]:
        return [self.state[weight] for weight in self.param_groups[0]["params"]]

    def _new_state(self, weight: Tensor) -> dict[str, Tensor]:
        means = ["exp_avg"] if _is_wide(weight) else ["exp_avg", "exp_avg_sq"]
        steps = torch.zeros((), device=weight.device if self._fused else "cpu")
        return {"step": steps} | {name: torch.zeros_like(weight) for name in means}

    def _directions(self, weights: list[Any]) -> Tensor:
        """Update the momenta of weights of one shape, and look ahead, as Nesterov does."""
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["exp_avg"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        return torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM)).flatten(2)

    def _step_by_adam(self, weights: list[Any], rate: float | Tensor) -> None:
        states = [self.state[weight] for weight in weights]
        adam(
            weights,
            grads=[weight.grad for weight in weights],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            fused=self._fused,
            lr=rate,
            **_ADAM,
        )


def make_optimizer(
    config: OptimizerConfig, weights: list[nn.Parameter], device: str
) -> torch.optim.Optimizer | Muon:
    offered: dict[str, Any] = {"lr": config.lr, "weight_decay": config.weight_decay}
    if config.target is None:
        if config.name == "muon":
            return Muon(weights, **offered, fused=device != "mps")
        on_cuda = device.startswith("cuda")
        adamw = torch.optim.AdamW(weights, **offered, fused=device != "mps", capturable=on_cuda)
        adamw._warned_capturable_if_run_uncaptured = True  # its first steps always are
        return adamw
    optimizer = instantiate(config.target, weights, keywords=config.arguments, offered=offered)
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise InputError(f"{config.target} is no optimizer. Derive it from torch.optim.Optimizer.")
    return optimizer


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
