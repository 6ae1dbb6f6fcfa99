"""The Head contract: something that a network foresees, with its module, targets and loss."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.settings import Settings
from azero.games.game import Game
from azero.games.trajectory import Trajectory

Outputs = Mapping[str, Tensor]
"""What a network gives for B positions, by name."""


class Features(NamedTuple):
    """What the trunk makes of B positions. All heads share it."""

    cells: Tensor
    """[B, channels, height, width]."""
    means: Tensor
    """[B, channels]: the mean over the cells."""
    summary: Tensor
    """[B, summary]: what one more layer makes of the whole board."""


class Sizes(NamedTuple):
    """The widths of the Features."""

    channels: int
    summary: int


@dataclass(frozen=True)
class Batch:
    """B samples of one board, on the trainer's device."""

    game: Game
    states: Tensor
    """[B, state length], from which a loss may derive targets of its own."""
    planes: Tensor
    """float32[B, planes, height, width]: the network's input."""
    legal: Tensor
    """bool[B, actions]."""
    policy: Tensor
    """float32[B, actions]: the search's policy."""
    value: Tensor
    """float32[B]: the value target for the player to move."""
    weights: Tensor | float = 1.0
    """float32[B]: each sample's weight in the loss."""
    targets: dict[str, Tensor] = field(default_factory=dict)
    """The other targets, by name."""
    actions: Tensor | None = None
    """int64[B, W], padded with -1, if the network scores only the moves on offer. `legal`, `policy`
    and the network's `logits` are then [B, W] too, with a column for each of these moves."""

    @property
    def policy_weights(self) -> Tensor | float:
        """Each sample's weight in the policy's loss."""
        return self.weights * self.targets.get("policy_mask", 1.0)

    @property
    def value_weights(self) -> Tensor | float:
        """Each sample's weight in the losses of the values."""
        return self.weights * self.targets.get("value_mask", 1.0)


class Head(ABC):
    """It holds no weights itself. The network keeps its module, under the head's `name`."""

    settings_type: ClassVar[type[Settings]] = Settings
    """For a head of the catalogue: the keys that its constructor takes."""

    @property
    def name(self) -> str:
        """What its weights are called in a checkpoint."""
        return type(self).__name__

    @abstractmethod
    def module(self, game: Game, sizes: Sizes) -> nn.Module | None:
        """Return its layers, with fresh weights."""

    @abstractmethod
    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        """Return its outputs. It may replace the `logits` or the `value` of earlier heads."""

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        """Return named arrays with a row for each position. They reach `loss` in its batch."""
        return {}

    @abstractmethod
    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        """Return named scalars. The trainer minimises the sum of all heads' terms."""
