"""What the trainer minimises."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from azero.base.errors import InputError
from azero.base.plugins import blame
from azero.games.game import Game


@dataclass(frozen=True)
class Batch:
    """B samples of one board, on the trainer's device."""

    game: Game
    states: Tensor
    """[B, state length], from which a loss may derive targets of its own."""
    planes: Tensor
    """float32[B, planes, height, width]: the network's input."""
    legal: Tensor
    """bool[B, actions]."""
    policy: Tensor
    """float32[B, actions]: the search's policy."""
    value: Tensor
    """float32[B]: the value target for the player to move."""


Loss = Callable[[Mapping[str, Tensor], Batch], Mapping[str, Tensor]]
"""From the network's outputs and a batch to named terms. Their sum is minimised."""


def log_policy(outputs: Mapping[str, Tensor], batch: Batch) -> Tensor:
    """Return the network's log-probabilities over the legal moves alone."""
    return outputs["logits"].masked_fill(~batch.legal, -1e9).log_softmax(dim=1)


class PolicyValueLoss:
    """AlphaZero's loss: cross-entropy on the policy, and squared error on the value."""

    def __init__(self, value_weight: float = 1.0) -> None:
        self.value_weight = value_weight

    def __call__(self, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        value_error = torch.nn.functional.mse_loss(outputs["value"], batch.value)
        return {
            "policy": -(batch.policy * log_policy(outputs, batch)).sum(dim=1).mean(),
            "value": self.value_weight * value_error,
        }


def checked(name: str, loss: Loss) -> Loss:
    """Wrap the user's loss, so that its mistakes give a short message."""

    def call(outputs: Mapping[str, Tensor], batch: Batch) -> Mapping[str, Tensor]:
        try:
            terms = loss(outputs, batch)
        except Exception as error:
            raise InputError(f"the loss {name} failed: {blame(error)}") from None
        named = isinstance(terms, Mapping) and terms and "total" not in terms
        if not (named and all(isinstance(t, Tensor) and t.ndim == 0 for t in terms.values())):
            raise InputError(
                f'the loss {name} must return a dict of scalar tensors, such as {{"policy": ...}}. '
                'azero adds them up and logs that as "total".'
            )
        return terms

    return call
