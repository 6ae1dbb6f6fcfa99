"""The built-in networks."""

import torch
from torch import Tensor, nn

from azero.games.game import Game
from azero.net.count_head import CountHead


class ResidualNet(nn.Module):
    """A residual tower with a convolutional policy head and a pooled value head.

    No layer depends on the board's size, so one set of weights plays every size. There is no batch
    norm: each batch holds one size, so its statistics would differ from those used in play. Each
    block starts as the identity instead (as in Fixup, Zhang et al., 2019).

    To add a head, derive from this class, and return `heads(trunk(planes))` with your own outputs
    added. They reach the loss, and play ignores them.
    """

    def __init__(self, planes: int, game: Game, blocks: int, channels: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.tower = nn.Sequential(*(Block(channels, blocks) for _ in range(blocks)))
        self.policy = nn.Conv2d(channels, game.action_planes, 1) if game.action_planes else None
        self.summary = nn.Linear(2 * channels, 2 * channels)
        self.value_and_extras = nn.Linear(2 * channels, 1 + game.extra_actions)
        self.count = CountHead(channels) if game.has_final_count else None
        rivals = game.rival_returns
        self.rival_values = nn.Linear(2 * channels, rivals) if rivals else None

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map planes [B, C, H, W] to `logits` [B, actions] and the mover's `value` [B]."""
        return self.heads(self.trunk(planes))

    def trunk(self, planes: Tensor) -> Tensor:
        """Map planes to the features that all heads share, [B, channels, H, W]."""
        return self.tower(self.stem(planes).relu_())

    def heads(self, features: Tensor) -> dict[str, Tensor]:
        """Map the trunk's features to `logits` and `value`, and the mover's share of any count."""
        means = features.mean((2, 3))
        summary = self.summary(torch.cat([means, features.amax((2, 3))], dim=1)).relu_()
        whole = self.value_and_extras(summary)
        logits = whole[:, 1:]
        if self.policy is not None:
            logits = torch.cat([self.policy(features).flatten(1), logits], dim=1)
        if self.rival_values is not None:  # the values of the seats that move after this one
            values = {"value": whole[:, 0].tanh(), "others": self.rival_values(summary).tanh()}
            return {"logits": logits} | values
        if self.count is None:
            return {"logits": logits, "value": whole[:, 0].tanh()}
        return {"logits": logits} | self.count(features, means, summary, whole[:, 0])


class Block(nn.Module):
    """Two 3x3 convolutions, with a shortcut around them."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.normal_(self.first.weight, std=(2 / (9 * channels * depth)) ** 0.5)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x).relu_()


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
