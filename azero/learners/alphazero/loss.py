"""What the trainer minimises."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from azero.learners.alphazero.batch import Batch

Loss = Callable[[Mapping[str, Tensor], Batch], Mapping[str, Tensor]]
"""From the network's outputs and a batch to named terms. Their sum is minimised."""
METRIC = "metric/"
"""A term whose name starts with this is only logged."""


def log_policy(outputs: Mapping[str, Tensor], batch: Batch) -> Tensor:
    """Return the network's log-probabilities over the legal moves alone."""
    return outputs["logits"].masked_fill(~batch.legal, -1e9).log_softmax(dim=1)


class PolicyValueLoss:
    """AlphaZero's loss: cross-entropy on the policy, and squared error on the value."""

    def __init__(self, value_weight: float = 1.0) -> None:
        self.value_weight = value_weight

    def __call__(self, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        cross_entropy = -(batch.policy * log_policy(outputs, batch)).sum(dim=1)
        squared_error = (outputs["value"] - batch.value) ** 2
        return {
            "policy": (batch.weights * cross_entropy).mean(),
            "value": self.value_weight * (batch.weights * squared_error).mean(),
        }


def sample_errors(outputs: Mapping[str, Tensor], batch: Batch) -> Tensor:
    """Return each sample's KL divergence of the policy, plus its squared error of the value."""
    divergence = nn.functional.kl_div(log_policy(outputs, batch), batch.policy, reduction="none")
    return divergence.sum(dim=1).clamp(min=0) + (outputs["value"] - batch.value) ** 2
