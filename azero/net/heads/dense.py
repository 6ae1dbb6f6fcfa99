"""The policy head for a grid whose actions are no cells."""

import torch
from torch import Tensor, nn

from azero.games.footprints import footprints
from azero.games.game import Game
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes

_CHANNELS = 8


class DensePolicy(Head):
    """Adds to each action's logit what a dense layer reads from all cells.

    With random weights, that layer would have to learn each action on its own. So a run starts it
    from the actions' footprints: each reads the cells that it changes. What the tower learns about
    a move in one place then holds in all.
    """

    name = "dense_policy"

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        return _Readers(sizes.channels, game.board.cells, game.actions)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        return {"logits": outputs["logits"] + module(features.cells)}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        """The policy's own loss trains it."""
        return {}


class _Readers(nn.Module):
    """Narrows the features, and reads them with a row of weights for each action.

    Those rows are stored as one vector, so that Muon leaves them to Adam. Orthogonalising them
    would blur the footprints, and take longer than all else in a step.
    """

    def __init__(self, channels: int, cells: int, actions: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(channels, _CHANNELS, 1)
        self.rows = nn.Parameter(torch.zeros(actions * _CHANNELS * cells))
        self._shape = actions, _CHANNELS * cells

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(self.narrow(features).flatten(1), self.rows.view(self._shape))


@torch.no_grad()
def start_from_footprints(network: nn.Module, game: Game, features: bool) -> None:
    """Set the rows of a network that has this head. It takes a moment of random play."""
    rows = network.get_parameter(f"{DensePolicy.name}.rows")
    rows.copy_(torch.from_numpy(footprints(game, features, _CHANNELS)).flatten())
