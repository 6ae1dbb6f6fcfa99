"""The built-in networks. Each is a trunk with heads."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from azero.base.errors import InputError
from azero.base.parts import require
from azero.games.game import Game
from azero.net.heads.count import FinalCount
from azero.net.heads.from_to import FromToPolicy
from azero.net.heads.head import Features, Head, Sizes
from azero.net.heads.policy import Policy
from azero.net.heads.value import OtherValues, Value

WIDTH_PER_CHANNEL = 4
_HEAD_CHANNELS = 8
_NORMALISED_SUMMARY = 128
"""Its width is fixed, as a network could not grow without changing what the norm does."""
_REPLACEABLE = {"logits", "value", "raw_value"}


class Network(nn.Module):
    """Heads on the features of a trunk, which a subclass supplies.

    Stored optimizers know the weights by their order, so the layers must stay in theirs.
    """

    _head_sizes: Sizes

    def __init__(self) -> None:
        super().__init__()
        self._attached_heads: list[Head] = []

    def attach(self, head: Head, game: Game) -> None:
        if hasattr(self, head.name):
            raise InputError(f"the network has a part called {head.name} already. Add a head once.")
        module = head.module(game, self._head_sizes)
        is_module = isinstance(module, nn.Module) or isinstance(head, Policy)
        require(is_module, head, "module", "return a torch.nn.Module")
        self.add_module(head.name, module)
        if module is not None:
            self._attached_heads.append(head)

    def heads(self, features: Tensor) -> dict[str, Tensor]:
        """Map the trunk's features to the outputs of all heads, by name."""
        means, maxima = self._pooled(features)
        summary = self.summary(torch.cat([means, maxima], dim=1)).relu_()
        return self._run_heads(Features(features, means, summary), {})

    def value_rows(self) -> list[tuple[nn.Linear, slice]]:
        """Return the layers that give values before their tanh, each with those of its rows."""
        rows = [(getattr(self, Value.name), slice(1))]
        if hasattr(self, OtherValues.name):
            rows.append((getattr(self, OtherValues.name), slice(None)))
        return rows

    def _pooled(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return features.mean((2, 3)), features.amax((2, 3))

    def _attach_usual_heads(self, game: Game, channels: int, dense: bool = False) -> None:
        """A `dense` policy has a logit for every action, even if the game has `move_ends`."""
        self._head_sizes = Sizes(channels, summary=2 * channels)
        self.attach(FromToPolicy() if game.move_kinds and not dense else Policy(), game)
        self.summary = nn.Linear(2 * channels, self._head_sizes.summary)
        self.attach(Value(), game)
        if game.has_final_count:
            self.attach(FinalCount(), game)
        if game.other_values:
            self.attach(OtherValues(), game)

    def _run_heads(self, features: Features, outputs: dict[str, Tensor]) -> dict[str, Tensor]:
        for head in self._attached_heads:
            more = head.forward(getattr(self, head.name), features, outputs)
            require(isinstance(more, Mapping), head, "forward", "return a dict of tensors")
            for name in (more.keys() & outputs.keys()) - _REPLACEABLE:
                raise InputError(f"{head.name} gives a second output called {name}. Rename it.")
            outputs = {**outputs, **more}
        return outputs


def scores_listed_moves(network: nn.Module) -> bool:
    """Tell whether a network, or one inside it, has the from-to head."""
    parts = [part for part in network.modules() if isinstance(part, Network)]
    return any(isinstance(head, FromToPolicy) for part in parts for head in part._attached_heads)


class ResidualNet(Network):
    """A residual tower with a convolutional policy head and a pooled value head.

    No layer depends on the board's size, so one set of weights plays every size. There is no batch
    norm: each batch holds one size, so its statistics would differ from those used in play. Each
    block starts as the identity instead (as in Fixup, Zhang et al., 2019).
    """

    def __init__(
        self, planes: int, game: Game, blocks: int, channels: int, *, dense: bool = False
    ) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, channels, 3, padding=1)
        self.tower = nn.Sequential(*(Block(channels, blocks) for _ in range(blocks)))
        self._attach_usual_heads(game, channels, dense)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map planes [B, C, H, W] to `logits` [B, actions], the mover's `value` [B], and more."""
        return self.heads(self.trunk(planes))

    def trunk(self, planes: Tensor) -> Tensor:
        """Map planes to the features that all heads share, [B, channels, H, W]."""
        return self.tower(self.stem(planes).relu_())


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


class TrunkNet(Network):
    """The same heads on a user's trunk, which maps planes to [B, channels, H, W]."""

    def __init__(self, trunk: nn.Module, game: Game, channels: int) -> None:
        super().__init__()
        self.trunk = trunk
        self._attach_usual_heads(game, channels)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        return self.heads(self.trunk(planes))


class FlatNet(Network):
    """For actions that are no cells: a tower with dense policy and values, for one board only.

    On a grid the tower is convolutional. On a vector it is dense, and four times `channels` wide.
    Further heads see its features as a single cell.
    """

    def __init__(
        self, shape: tuple[int, ...], game: Game, blocks: int, channels: int, *, value_norm: bool
    ) -> None:
        super().__init__()
        planes = shape[0]
        cells = shape[1] * shape[2]
        width = WIDTH_PER_CHANNEL * channels
        summary = _NORMALISED_SUMMARY if value_norm else width
        if cells == 1:
            stem = [nn.Flatten(), nn.Linear(planes, width), nn.ReLU()]
            self.trunk = nn.Sequential(*stem, *(DenseBlock(width, blocks) for _ in range(blocks)))
            self._head_sizes = Sizes(width, summary)
        else:
            stem = [nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU()]
            narrow = [nn.Conv2d(channels, _HEAD_CHANNELS, 1), nn.Flatten()]
            tower = [Block(channels, blocks) for _ in range(blocks)]
            self.trunk = nn.Sequential(*stem, *tower, *narrow)
            self._head_sizes = Sizes(_HEAD_CHANNELS * cells, summary)
        self.policy = nn.Linear(self._head_sizes.channels, game.actions)
        self.summary = nn.Linear(self._head_sizes.channels, summary)
        self.norm = nn.LayerNorm(summary, elementwise_affine=False) if value_norm else nn.Identity()
        self.values = nn.Linear(summary, 1 + game.other_values)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        features = self.trunk(planes)
        summary = self.norm(self.summary(features)).relu_()
        outputs = {"logits": self.policy(features), **value_outputs(self.values, summary)}
        return self._run_heads(Features(features[:, :, None, None], features, summary), outputs)

    def value_rows(self) -> list[tuple[nn.Linear, slice]]:
        return [(self.values, slice(None))]


def value_outputs(layer: nn.Linear, summary: Tensor) -> dict[str, Tensor]:
    """Name what one layer gives for all seats, from the mover on."""
    numbers = layer(summary)
    values = numbers.tanh()
    outputs = {"value": values[:, 0], "raw_value": numbers[:, 0]}
    if layer.out_features > 1:
        outputs["others"] = values[:, 1:]
    return outputs


class DenseBlock(nn.Module):
    """Two dense layers, with a shortcut around them."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        nn.init.normal_(self.first.weight, std=(2 / (width * depth)) ** 0.5)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + x).relu_()
