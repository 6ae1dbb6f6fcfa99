"""Choose the loss, and guard the user's own."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from azero.base.errors import InputError, OwnCodeError
from azero.base.plugins import blame, instantiate
from azero.learners.alphazero.batch import Batch
from azero.learners.alphazero.loss import METRIC, Loss, PolicyValueLoss
from azero.learners.alphazero.settings import LossConfig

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
