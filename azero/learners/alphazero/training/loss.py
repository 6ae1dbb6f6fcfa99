"""What the trainer minimises: AlphaZero's loss, or the user's."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from azero.base.errors import InputError, OwnCodeError
from azero.base.plugins import blame, instantiate
from azero.net.heads.head import Batch
from azero.net.heads.policy import Policy, log_policy
from azero.net.heads.value import Value
from azero.net.settings import LossConfig

Loss = Callable[[Mapping[str, Tensor], Batch], Mapping[str, Tensor]]
"""From the network's outputs and a batch to named terms. Their sum is minimised."""
METRIC = "metric/"
"""A term whose name starts with this is only logged."""


class PolicyValueLoss:
    """AlphaZero's loss: cross-entropy on the policy, and squared error on the value."""

    def __init__(self, value_weight: float = 1.0) -> None:
        self.value_weight = value_weight

    def __call__(self, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        return Policy().loss(outputs, batch) | Value(self.value_weight).loss(outputs, batch)


def sample_errors(outputs: Mapping[str, Tensor], batch: Batch) -> Tensor:
    """Return each sample's KL divergence of the policy, plus its squared error of the value."""
    divergence = nn.functional.kl_div(log_policy(outputs, batch), batch.policy, reduction="none")
    return divergence.sum(dim=1).clamp(min=0) + (outputs["value"] - batch.value) ** 2


_TRAINABLE = (nn.Module, nn.Parameter)


class OwnLoss(nn.Module):
    """The user's loss. Its mistakes give a short message, and its own weights are trained."""

    def __init__(self, config: LossConfig) -> None:
        super().__init__()
        assert config.target
        offered = {"value_weight": config.value_weight}
        self.name = config.target
        self.loss = instantiate(config.target, keywords=config.arguments, offered=offered)
        if not isinstance(self.loss, nn.Module):  # torch does not look inside a plain object
            members = getattr(self.loss, "__dict__", {}).values()
            self.members = nn.ParameterList(m for m in members if isinstance(m, _TRAINABLE))

    def forward(self, outputs: Mapping[str, Tensor], batch: Batch) -> Mapping[str, Tensor]:
        try:
            terms = self.loss(outputs, batch)
        except Exception as error:
            raise OwnCodeError(f"the loss {self.name} failed: {blame(error)}") from error
        named = isinstance(terms, Mapping) and "total" not in terms
        scalars = named and all(isinstance(t, Tensor) and t.ndim == 0 for t in terms.values())
        if not scalars or all(str(name).startswith(METRIC) for name in terms):
            raise InputError(
                f"the loss {self.name} must return a dict of scalar tensors, such as "
                '{"policy": ...}. azero adds them up and logs that as "total".'
            )
        return terms


def make_loss(config: LossConfig, seed: int) -> Loss:
    """Return the loss that the settings name. `seed` decides any weights of its own."""
    if config.target is None:
        return PolicyValueLoss(config.value_weight)
    torch.manual_seed(seed)
    return OwnLoss(config)
