"""MuZero's three networks: representation, dynamics and prediction."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.resnet import Block, FlatNet, ResidualNet
from azero.net.settings import NetConfig


class MuZeroNet(nn.Module):
    """A position's *hidden* state is [channels, H, W]. Only training gives it a meaning."""

    def __init__(self, config: NetConfig, game: Game) -> None:
        super().__init__()
        planes, *grid = game.encode_batch(game.start_batch(1), config.features).shape[1:]
        channels = config.channels
        move_planes = action_planes(game, grid, np.zeros(1, np.int64)).shape[1]
        self.representation = _Tower(planes, channels, config.blocks)
        self.dynamics = _Tower(channels + move_planes, channels, config.blocks)
        self.effects = nn.Linear(2 * channels, 2 + game.other_values)
        """Of a move: whether the same seat moves again, and each seat's reward."""
        if game.flat_head:
            self.prediction: nn.Module = FlatNet((channels, *grid), game, 0, channels)
        else:
            self.prediction = ResidualNet(channels, game, 0, channels, dense=True)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map a real position to its `hidden` state, `logits` and `value`."""
        hidden = self.representation(planes)
        return {"hidden": hidden, **self.prediction(hidden)}


class Imagination(nn.Module):
    """One step of a MuZeroNet's model, as a module of its own for the runtimes."""

    def __init__(self, network: MuZeroNet) -> None:
        super().__init__()
        self.dynamics, self.effects = network.dynamics, network.effects
        self.prediction = network.prediction

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map a hidden state with a move's planes after it to the next one, and what it foresees.

        `rewards` start with the seat that made the move. `again` is a logit.
        """
        hidden = self.dynamics(planes)
        effects = self.effects(torch.cat([hidden.mean((2, 3)), hidden.amax((2, 3))], dim=1))
        outputs = {"hidden": hidden, "again": effects[:, 0], "rewards": effects[:, 1:]}
        return outputs | self.prediction(hidden)


class _Tower(nn.Module):
    """Its output has a mean square of 1, so that states stay in range however deep search goes."""

    def __init__(self, planes: int, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.tower = nn.Sequential(*(Block(channels, blocks) for _ in range(blocks)))

    def forward(self, planes: Tensor) -> Tensor:
        x = self.tower(self.stem(planes).relu_())
        if x.dtype == torch.float16:  # its squares would overflow
            x = x.float()
        return x / ((x * x).mean((1, 2, 3), keepdim=True) + 1e-6).sqrt()


def new_network(config: NetConfig, game: Game, seed: int) -> MuZeroNet:
    """Return fresh networks whose weights depend on `seed` alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return MuZeroNet(config, game)


def action_planes(game: Game, grid: list[int], actions: Array) -> Array:
    """Return float32[B, planes, *grid], with a 1 on each action's cell.

    An action without a cell, such as a pass, fills a plane. With a flat head, actions are simply
    laid out over as many planes as they need.
    """
    cells = math.prod(grid)
    rows = np.arange(len(actions))
    on_cells = math.ceil(game.actions / cells) if game.flat_head else game.action_planes
    extra = 0 if game.flat_head else game.extra_actions
    planes = np.zeros((len(actions), on_cells + extra, cells), np.float32)
    placed = actions < on_cells * cells
    planes[rows[placed], *np.divmod(actions[placed], cells)] = 1
    planes[rows[~placed], on_cells + actions[~placed] - on_cells * cells] = 1
    return planes.reshape(*planes.shape[:2], *grid)
