"""MuZero's three networks: representation, dynamics and prediction."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.game import Game
from azero.net.checkpoint import REWARD_SCALE, VALUE_SCALE
from azero.net.networks import attach_further_heads, check_outputs, some_planes, users_module
from azero.net.resnet import WIDTH_PER_CHANNEL, Block, DenseBlock, FlatNet, ResidualNet
from azero.net.settings import NetConfig


class MuZeroNet(nn.Module):
    """A position's *hidden* state is [channels, H, W]. Only training gives it a meaning.

    A user's trunk is built twice, as the representation and the dynamics. A user's whole network
    makes the prediction.
    """

    representation: "_Normalised"
    dynamics: "_Normalised"
    prediction: nn.Module

    def __init__(self, config: NetConfig, game: Game) -> None:
        super().__init__()
        planes = some_planes(config, game)
        own, trunk_channels = users_module(config, game, planes) if config.target else (None, 0)
        is_dense = config.dense_model
        width = config.channels * WIDTH_PER_CHANNEL if is_dense else config.channels
        channels = trunk_channels or width
        grid = [1, 1] if is_dense else [*planes.shape[2:]]
        self.hidden_shape = channels, *grid
        with_move = channels + action_planes(game, grid, np.zeros(1, np.int64)).shape[1]

        if own and trunk_channels:
            if grid != [*planes.shape[2:]]:
                raise InputError(f"{config.target} gives planes. Leave net.dense_model out.")
            self.representation = _OwnTower(own)
            self.dynamics = _OwnTower(_own_dynamics(config, game, with_move, self.hidden_shape))
        elif is_dense:
            self.representation = _DenseTower(planes[0].numel(), channels, config.blocks)
            self.dynamics = _DenseTower(with_move, channels, config.blocks)
        else:
            self.representation = _Tower(planes.shape[1], channels, config.blocks)
            self.dynamics = _Tower(with_move, channels, config.blocks)

        self.seats_rewarded = 1 + game.other_values
        self.effects = nn.Linear(2 * channels, 1 + self.seats_rewarded + config.afterstates)
        """Of a move: whether the same seat moves again, the rewards, and whether dice are due."""
        if own and not trunk_channels:
            self.prediction, _ = users_module(config, game, torch.zeros(2, *self.hidden_shape))
        elif game.flat_head:
            self.prediction = FlatNet(
                self.hidden_shape, game, 0, config.channels, value_norm=config.value_norm
            )
        else:
            self.prediction = ResidualNet(channels, game, 0, channels, dense=True)
        attach_further_heads(self.prediction, config, game)
        for name in (VALUE_SCALE, REWARD_SCALE) if config.learn_scale else ():
            self.register_buffer(name, torch.ones(1))

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map a real position to its `hidden` state, `logits` and `value`."""
        hidden = self.representation(planes)
        return {"hidden": hidden, **self.prediction(hidden)}

    def reward_rows(self) -> list[tuple[nn.Linear, slice]]:
        return [(self.effects, slice(1, 1 + self.seats_rewarded))]


class Imagination(nn.Module):
    """One step of a MuZeroNet's model, as a module of its own for the runtimes."""

    def __init__(self, network: MuZeroNet) -> None:
        super().__init__()
        self.dynamics = network.dynamics
        self.effects = network.effects
        self.prediction = network.prediction
        self._after_rewards = 1 + network.seats_rewarded

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map a hidden state with a move's planes after it to the next one, and what it foresees.

        `rewards` start with the seat that made the move. `again` and `dice_due` are logits.
        """
        hidden = self.dynamics(planes)
        effects = self.effects(torch.cat([hidden.mean((2, 3)), hidden.amax((2, 3))], dim=1))
        outputs = {
            "hidden": hidden,
            "again": effects[:, 0],
            "rewards": effects[:, 1 : self._after_rewards],
        }
        if self.effects.out_features > self._after_rewards:
            outputs["dice_due"] = effects[:, self._after_rewards]
        return outputs | self.prediction(hidden)


class _Normalised(nn.Module):
    """Its output has a mean square of 1, so that states stay in range however deep search goes."""

    def features(self, planes: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, planes: Tensor) -> Tensor:
        x = self.features(planes)
        if x.dtype == torch.float16:  # its squares would overflow
            x = x.float()
        return x / ((x * x).mean((1, 2, 3), keepdim=True) + 1e-6).sqrt()


class _Tower(_Normalised):
    def __init__(self, planes: int, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.tower = nn.Sequential(*(Block(channels, blocks) for _ in range(blocks)))

    def features(self, planes: Tensor) -> Tensor:
        return self.tower(self.stem(planes).relu_())


class _DenseTower(_Normalised):
    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Linear(inputs, width)
        self.tower = nn.Sequential(*(DenseBlock(width, blocks) for _ in range(blocks)))

    def features(self, planes: Tensor) -> Tensor:
        return self.tower(self.stem(planes.flatten(1)).relu_())[:, :, None, None]


class _OwnTower(_Normalised):
    def __init__(self, trunk: nn.Module) -> None:
        super().__init__()
        self.trunk = trunk

    def features(self, planes: Tensor) -> Tensor:
        return self.trunk(planes)


def _own_dynamics(config: NetConfig, game: Game, planes: int, shape: tuple[int, ...]) -> nn.Module:
    trunk, channels = users_module(config, game, torch.zeros(2, planes, *shape[1:]))
    if channels != shape[0]:
        raise InputError(
            f"MuZero builds the trunk {config.target} twice, and it gives {shape[0]} channels and "
            f"then {channels}. Let it give the same number, whatever its input."
        )
    return trunk


def new_network(config: NetConfig, game: Game, seed: int) -> MuZeroNet:
    """Return fresh networks whose weights depend on `seed` alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = MuZeroNet(config, game)
    if config.classes:
        check_outputs(network, config, game)
    return network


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
