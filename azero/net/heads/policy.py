"""The policy head foresees which moves search will prefer."""

from torch import Tensor, nn

from azero.games.game import Game
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes


class Policy(Head):
    """Gives the `logits`. Its target is the search's policy, which every sample has."""

    name = "policy"

    def module(self, game: Game, sizes: Sizes) -> nn.Module | None:
        return nn.Conv2d(sizes.channels, game.action_planes, 1) if game.action_planes else None

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        return {"logits": module(features.cells).flatten(1)}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        cross_entropy = -(batch.policy * log_policy(outputs, batch)).sum(dim=1)
        return {"policy": (batch.policy_weights * cross_entropy).mean()}


def log_policy(outputs: Outputs, batch: Batch) -> Tensor:
    """Return the network's log-probabilities over the legal moves alone."""
    return outputs["logits"].masked_fill(~batch.legal, -1e9).log_softmax(dim=1)
