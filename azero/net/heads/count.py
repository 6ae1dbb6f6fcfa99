"""The head for a game that is counted: each cell's owner, and the lead (Wu, 2019)."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.trajectory import Trajectory
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes

_USUAL_SHARPNESS = 2.0


@dataclass
class FinalCount(Head):
    """Gives the mover's `ownership`, adds that up to the `score`, and builds the `value` on it.

    A game gives one result, but an owner for every cell. This way the value learns from them all,
    and a move that wins three cells is worth three cells more, wherever they are.
    """

    ownership_weight: float | None = None
    score_weight: float | None = None
    name = "count"
    _builds_value = True

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        self._builds_value = not game.other_values  # among several seats, one lead decides none
        ownership = nn.Conv2d(sizes.channels, 1, 1)
        komi = nn.Linear(sizes.channels, 1)  # what the score has beyond the cells
        sharpness = nn.Linear(sizes.summary, 1)  # how surely a lead wins: more so towards the end
        nn.init.zeros_(komi.weight)
        nn.init.zeros_(komi.bias)
        return nn.ModuleDict({"ownership": ownership, "komi": komi, "sharpness": sharpness})

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        assert isinstance(module, nn.ModuleDict)
        ownership = module["ownership"](features.cells)[:, 0].tanh()
        score = ownership.mean((1, 2)) + module["komi"](features.means)[:, 0]
        if not self._builds_value:
            return {"score": score, "ownership": ownership}
        sharpness = _USUAL_SHARPNESS + module["sharpness"](features.summary)[:, 0]
        value = (outputs["raw_value"] + score * sharpness).tanh()
        return {"value": value, "score": score, "ownership": ownership}

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        """`counted` is false before a blunder, and if the game was not played out."""
        count = trajectory.final_count()
        ownership, score = count or trajectory.game.final_count(trajectory.final_state[None])
        signs = np.where(trajectory["mover"], -1, 1).astype(np.float32)
        return {
            "ownership": (signs[:, None, None] * ownership).astype(np.float16),
            "score": signs * score / trajectory.game.board.cells,
            "counted": trajectory.in_earnest & (count is not None),
        }

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        """A network that makes its own outputs may lack these. The run then warns."""
        terms = {}
        weights = batch.weights * batch.targets["counted"]
        for name, weight in ("ownership", self.ownership_weight), ("score", self.score_weight):
            if weight and name in outputs:
                squares = (outputs[name] - batch.targets[name]) ** 2
                errors = squares.reshape(len(squares), -1).mean(dim=1)
                terms[name] = weight * (weights * errors).mean()
        return terms
