"""The win/draw/loss head tells a sure draw from an open fight, which both have the value 0."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.settings import Settings
from azero.games.game import Game
from azero.games.trajectory import Trajectory
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes

_NO_LESSON = -1


class WdlSettings(Settings):
    """The keys of `net.extra_heads=[wdl]`."""

    weight: float = Field(default=1.0, ge=0)
    """The weight of its cross-entropy in the loss."""
    value_share: float = Field(default=0.5, ge=0, le=1)
    """How much of the network's value comes from this head, as P(win) - P(loss)."""


@dataclass
class WinDrawLoss(Head):
    """Gives `wdl`: the logits of the mover's win, a draw and a loss."""

    weight: float
    value_share: float
    name = "wdl"
    settings_type = WdlSettings

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        if game.has_returns:
            raise InputError(
                f"{game.name} is played for points, so it has no win/draw/loss to foresee. "
                "Take wdl out of net.extra_heads."
            )
        return nn.Linear(sizes.summary, 3)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        logits = module(features.summary)
        chances = logits.softmax(dim=1)
        lead = chances[:, 0] - chances[:, 2]
        value = (1 - self.value_share) * outputs["value"] + self.value_share * lead
        return {"wdl": logits, "value": value}

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        truth = np.where(trajectory.in_earnest, 1 - trajectory["outcome"], _NO_LESSON)
        return {"wdl": truth.astype(np.int8)}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        truth = batch.targets["wdl"].long()
        errors = nn.functional.cross_entropy(
            outputs["wdl"], truth, ignore_index=_NO_LESSON, reduction="none"
        )
        return {"wdl": self.weight * (batch.value_weights * errors).mean()}
