"""Networks as users write them, and some that no trace can follow."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations

from azero import Game, Head
from azero.games.catalog import GameConfig
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.net.resnet import ResidualNet
from azero.net.settings import NetConfig


def checkpoint_of(name, game, seed=0, **arguments):
    """Return a small network of this file, with weights as far from fresh ones as trained ones."""
    target = name and f"tests.net.networks.{name}"
    config = NetConfig(target=target, blocks=2, channels=8, **arguments)
    network, noise = new_network(config, game, seed), torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in network.parameters():
            weight += 0.05 * torch.randn(weight.shape, generator=noise)
        for key, buffer in network.named_buffers():
            if "running" in key:
                buffer += 0.5 * torch.rand(buffer.shape, generator=noise)
    about = Description(game=GameConfig(), boards=[str(game.board)], network=config)
    return Checkpoint(about, weights_of(network))


def convolution(inputs, outputs, style):
    match style:
        case "batch_norm":
            layer = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            return nn.Sequential(layer, nn.BatchNorm2d(outputs))
        case "group_norm":
            return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(2, outputs))
        case "weight_norm":
            return parametrizations.weight_norm(nn.Conv2d(inputs, outputs, 3, padding=1))
        case "separable":
            spatial = nn.Conv2d(inputs, inputs, 3, padding="same", groups=inputs)
            return nn.Sequential(spatial, nn.Conv2d(inputs, outputs, 1))
        case "circular":
            return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="circular")
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Block(nn.Module):
    def __init__(self, channels, style):
        super().__init__()
        self.style = style
        self.first, self.second = (convolution(channels, channels, style) for _ in range(2))
        if style == "tied":
            self.second.weight = self.first.weight
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels) for _ in range(2))
        self.gate = nn.Linear(channels, channels)
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        if self.style == "pre_activation":
            return x + self.second(self.norms[1](self.first(self.norms[0](x).relu())).relu())
        activation = functional.gelu if self.style == "gelu" else functional.relu
        y = self.second(activation(self.first(x)))
        if self.style == "squeeze":
            y = y * self.gate(y.mean((2, 3))).sigmoid()[:, :, None, None]
        if self.style == "scaled":
            y = y * self.scale
        y += x
        return activation(y)


class Tower(nn.Module):
    """The heads are those of AlphaGo Zero, so it knows one board size."""

    def __init__(self, planes, game, blocks, channels, style="plain"):
        super().__init__()
        self.style = style
        self.stem = convolution(planes, channels, style)
        self.blocks = nn.Sequential(*(Block(channels, style) for _ in range(blocks)))
        self.policy = nn.Sequential(nn.Conv2d(channels, 2, 1), nn.BatchNorm2d(2), nn.ReLU())
        self.moves = nn.Linear(2 * game.board.cells, game.actions)
        self.value = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(channels, 1), nn.Tanh()
        )

    def forward(self, planes):
        x = self.blocks(functional.relu(self.stem(planes.float())))
        batch = len(x) if self.style == "plain" else x.size(0)  # a trace freezes the first
        logits = self.moves(self.policy(x).reshape(batch, -1))
        return {"logits": logits, "value": self.value(x).squeeze(-1)}


class Ownership(ResidualNet):
    def __init__(self, planes, game, blocks, channels):
        super().__init__(planes, game, blocks, channels)
        self.ownership = nn.Conv2d(channels, 1, 1)

    def forward(self, planes):
        features = self.trunk(planes)
        return self.heads(features) | {"ownership": self.ownership(features).erfinv()}


class Masking(ResidualNet):
    def forward(self, planes):
        outputs = super().forward(planes)
        illegal = planes[:, 2].flatten(1) == 0
        return outputs | {"logits": outputs["logits"].masked_fill(illegal, -torch.inf)}


class NanLater(ResidualNet):
    """One output is NaN once the mover has a stone."""

    def __init__(self, planes, game, blocks, channels, output):
        super().__init__(planes, game, blocks, channels)
        self.output = output

    def forward(self, planes):
        outputs, root = super().forward(planes), (0.5 - planes[:, 0].sum((1, 2))).sqrt()
        root = root[:, None] if self.output == "logits" else root
        return outputs | {self.output: outputs[self.output] * root}


class Untraceable(ResidualNet):
    def __init__(self, planes, game, blocks, channels, fault):
        super().__init__(planes, game, blocks, channels)
        self.fault = fault

    def trunk(self, planes):
        x = super().trunk(planes)
        match self.fault:
            case "rare_branch" if planes[:, 0].sum((1, 2)).max() > 1000:
                return -x
            case "large_batch" if x.shape[0] > 50:
                return -x
            case "single" if len(x) == 1:
                return -x
            case "frozen_weight":
                return x * self.stem.bias.data.exp()[:, None, None]
            case "operation":
                return x.tanh().mul(0.5).erfinv()
        return x


class Perceptron(nn.Module):
    def __init__(self, planes, game):
        super().__init__()
        self.layer = nn.Linear(planes * game.board.cells, game.actions + 1)

    def forward(self, planes):
        out = self.layer(planes.flatten(1))
        return {"logits": out[:, 1:], "value": out[:, 0].tanh()}


class OnlyExtras(Game):
    """Take one or two of nine stones, and win by taking the last. No move names a cell."""

    action_planes, extra_actions = 0, 2

    def start(self):
        return np.array([9, 0])

    def to_move(self, state):
        return int(state[1])

    def legal(self, state):
        return np.arange(2) < state[0]

    def step(self, state, action):
        return np.array([state[0] - 1 - action, 1 - state[1]])

    def result(self, state):
        return None if state[0] else 2 * int(state[1]) - 1

    def encode(self, state):
        return (np.arange(9) < state[0]).reshape(1, 3, 3)


class Trunk(nn.Module):
    """It gives features and no outputs, so azero adds the heads."""

    def __init__(self, planes, game, channels):
        super().__init__()
        self.layer = nn.Conv2d(planes, channels, 3, padding=1)

    def forward(self, planes):
        return self.layer(planes).relu()


class Whole(Trunk):
    """It makes its own outputs."""

    def forward(self, planes):
        cells = super().forward(planes).mean(dim=1).flatten(1)
        logits = torch.cat([cells, cells[:, :1]], dim=1)
        return {"logits": logits, "value": cells.mean(dim=1).tanh()}


class Forgetful(ResidualNet):
    def forward(self, planes):
        outputs = super().forward(planes)
        return {name: outputs[name] for name in ("logits", "value")}


class Unpadded(Trunk):
    def forward(self, planes):
        return super().forward(planes)[:, :, 1:]


class Echo(Head):
    """It gives one output, under any name."""

    def __init__(self, output="echo", offset=0.0):
        self.output, self.offset = output, offset

    def module(self, game, sizes):
        return nn.Linear(sizes.summary, 1)

    def forward(self, module, features, outputs):
        return {self.output: module(features.summary)[:, 0] + self.offset}

    def loss(self, outputs, batch):
        return {}


class Hoarding(Echo):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(1, 1)
