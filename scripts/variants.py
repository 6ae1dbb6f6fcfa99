"""Recipes that were tried against the default with `duel.py`. docs/results.md has the commands."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.trajectory import Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.training.loss import PolicyValueLoss
from azero.net.heads.head import Batch
from azero.net.resnet import Block, ResidualNet

_ENTROPY, _KL = 0.03, 0.1
"""KLENT's weights for the policy's entropy, and for its distance from the one before."""


class Cheap(ResidualNet):
    """The built-in network with another kind of block: bottleneck, depthwise or pooled."""

    def __init__(self, planes: int, game: Game, blocks: int, channels: int, kind: str) -> None:
        super().__init__(planes, game, blocks, channels)
        self.tower = nn.Sequential(*(_BLOCKS[kind](channels, blocks) for _ in range(blocks)))


class _Bottleneck(Block):
    """Its one 3x3 convolution has half the channels."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__(channels, depth)
        half = channels // 2
        layers = nn.Conv2d(channels, half, 1), nn.ReLU(), nn.Conv2d(half, half, 3, padding=1)
        self.first, self.second = nn.Sequential(*layers), nn.Conv2d(half, channels, 1)  # type: ignore[assignment]
        nn.init.zeros_(self.second.weight)


class _Depthwise(Block):
    """Each 3x3 convolution sees one channel, and a 1x1 convolution then mixes them."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__(channels, depth)
        self.first, self.second = _separable(channels), _separable(channels)  # type: ignore[assignment]
        nn.init.zeros_(list(self.second.parameters())[-2])


def _separable(channels: int) -> nn.Module:
    spatial = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
    return nn.Sequential(spatial, nn.Conv2d(channels, channels, 1))


class _Pooled(Block):
    """The mean over the board biases each channel, as in KataGo."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__(channels, depth)
        self.whole = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.first(x) + self.whole(x.mean((2, 3), keepdim=True))
        return self.second(inner.relu_()).add_(x).relu_()


_BLOCKS = {"bottleneck": _Bottleneck, "depthwise": _Depthwise, "pooled": _Pooled}


class KlentNet(ResidualNet):
    """Improves its policy by learned action values, and not by search (arXiv 2602.10894).

    Unlike in the paper, it keeps the value head, to which an action's value is added.
    """

    def __init__(self, planes: int, game: Game, blocks: int, channels: int) -> None:
        super().__init__(planes, game, blocks, channels)
        self.advantage = nn.Conv2d(channels, game.action_planes, 1)
        nn.init.zeros_(self.advantage.weight)
        self._extras = game.extra_actions

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        features = self.trunk(planes)
        outputs = self.heads(features)
        advantages = nn.functional.pad(self.advantage(features).flatten(1), (0, self._extras))
        improved = (advantages + _KL * outputs["logits"]) / (_ENTROPY + _KL)
        return outputs | {"logits": improved, "prior": outputs["logits"], "advantages": advantages}


class KlentTargets(Targets):
    """Marks the move that was played."""

    def __call__(self, trajectory: Trajectory) -> dict[str, Array]:
        played = np.arange(trajectory.game.actions) == trajectory["action"][:, None]
        return super().__call__(trajectory) | {"played": played}


class KlentLoss(PolicyValueLoss):
    """The prior follows the improved policy, and the played move's value follows the return."""

    def __call__(self, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        advantage = (outputs["advantages"] * batch.targets["played"]).sum(dim=1)
        error = outputs["value"].detach() + advantage - batch.value
        terms = super().__call__({**outputs, "logits": outputs["prior"]}, batch)
        return terms | {"action_value": error.square().mean()}
