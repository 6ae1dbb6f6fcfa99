"""The built-in network for games whose actions are no cells."""

from torch import Tensor, nn

from azero.games.game import Game
from azero.net.resnet import Block

_WIDTH_PER_CHANNEL, _HEAD_CHANNELS = 4, 8


class FlatNet(nn.Module):
    """A residual tower with dense heads, so it plays one board only.

    On a grid the tower is convolutional. On a vector it is dense, and four times `channels` wide.
    """

    def __init__(self, shape: tuple[int, ...], game: Game, blocks: int, channels: int) -> None:
        super().__init__()
        planes, cells, width = shape[0], shape[1] * shape[2], _WIDTH_PER_CHANNEL * channels
        if cells == 1:
            stem = [nn.Flatten(), nn.Linear(planes, width), nn.ReLU()]
            self.trunk = nn.Sequential(*stem, *(_DenseBlock(width, blocks) for _ in range(blocks)))
            features = width
        else:
            stem = [nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU()]
            narrow = [nn.Conv2d(channels, _HEAD_CHANNELS, 1), nn.Flatten()]
            self.trunk = nn.Sequential(
                *stem, *(Block(channels, blocks) for _ in range(blocks)), *narrow
            )
            features = _HEAD_CHANNELS * cells
        self.policy = nn.Linear(features, game.actions)
        self.summary = nn.Linear(features, width)
        self.values = nn.Linear(width, 1 + game.rival_returns)
        self.has_others = game.rival_returns > 0

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map planes to `logits`, the mover's `value`, and those of any `others` in turn."""
        features = self.trunk(planes)
        values = self.values(self.summary(features).relu_()).tanh()
        outputs = {"logits": self.policy(features), "value": values[:, 0]}
        return outputs | {"others": values[:, 1:]} if self.has_others else outputs


class _DenseBlock(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        nn.init.normal_(self.first.weight, std=(2 / (width * depth)) ** 0.5)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + x).relu_()
