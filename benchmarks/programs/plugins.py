"""A network and a search rule as a user would write them, to be timed beside the built-in ones."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from azero import Game, Puct, kernel


class Tower(nn.Module):
    """A residual tower with the heads of AlphaGo Zero, as a user would write it."""

    def __init__(self, planes: int, game: Game, blocks: int, channels: int) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, size: int) -> nn.Module:
            return nn.Conv2d(inputs, outputs, size, padding=size // 2)

        def head(width: int, outputs: int) -> nn.Module:
            linear = nn.Linear(width * game.board.cells, outputs)
            return nn.Sequential(layer(channels, width, 1), nn.ReLU(), nn.Flatten(), linear)

        self.stem = layer(planes, channels, 3)
        self.blocks = nn.ModuleList(
            nn.Sequential(layer(channels, channels, 3), nn.ReLU(), layer(channels, channels, 3))
            for _ in range(blocks)
        )
        self.policy = head(2, game.actions)
        self.value = nn.Sequential(head(1, channels), nn.ReLU(), nn.Linear(channels, 1), nn.Tanh())

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        x = torch.relu(self.stem(planes))
        for block in self.blocks:
            x = torch.relu(x + block(x))
        return {"logits": self.policy(x), "value": self.value(x).squeeze(1)}


def _highest_bound(node: Any, moves: Any, constants: Any) -> Any:
    bonus = moves.prior * np.sqrt(node.visits) / (1 + moves.visits)
    return np.argmax(moves.value + constants[0] * bonus)


class PythonRule(Puct):
    """PUCT's formula, in Python."""

    def select(self, node: Any, moves: Any) -> Any:
        return _highest_bound(node, moves, self.constants)


class KernelRule(Puct):
    """The same function, compiled."""

    select_kernel: ClassVar[Any] = kernel(_highest_bound)
