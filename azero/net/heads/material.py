"""The head for a game with material: the lead that will be left once the next moves are made."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.trajectory import Trajectory
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes
from azero.net.heads.value import material_values

_DECAY = 0.75
"""Each later ply counts so much of the one before, which spans an exchange."""


@dataclass
class Material(Head):
    """Gives the mover's coming `material`. A blunder shows in it at once, and without luck."""

    weight: float = 0.0
    name = "material"

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        return nn.Linear(sizes.summary, 1)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        return {"material": module(features.summary)[:, 0]}

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        values = material_values(trajectory).tolist()
        for ply in reversed(range(len(values) - 1)):
            values[ply] = (1 - _DECAY) * values[ply] + _DECAY * values[ply + 1]
        signs = np.where(trajectory["mover"], -1, 1)
        return {"material": (signs * values).astype(np.float32)}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        errors = (outputs["material"] - batch.targets["material"]) ** 2
        return {"material": self.weight * (batch.value_weights * errors).mean()}
