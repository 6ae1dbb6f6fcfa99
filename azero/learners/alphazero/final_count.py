"""Learn how a game will be counted: each cell's owner, and the lead (Wu, 2019)."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from azero.base.arrays import Array
from azero.games.trajectory import Trajectory
from azero.learners.alphazero.settings import LossConfig
from azero.learners.alphazero.training.batch import Batch


def count_targets(trajectory: Trajectory) -> dict[str, Array]:
    """Return the final count for each mover. `counted` is false if the game was not played out."""
    game, count = trajectory.game, trajectory.final_count()
    ownership, score = count or game.final_count(trajectory.final_state[None])
    signs = 1 - 2 * trajectory["mover"].astype(np.float32)
    return {
        "ownership": (signs[:, None, None] * ownership).astype(np.float16),
        "score": signs * score / game.board.cells,
        "counted": np.full(len(trajectory), count is not None),
    }


def count_losses(
    outputs: Mapping[str, Tensor], batch: Batch, config: LossConfig
) -> dict[str, Tensor]:
    """Return the squared errors of what the network foresees. Others than ours may foresee less."""
    if not batch.game.can_be_counted or "counted" not in batch.targets:
        return {}
    terms, weights = {}, batch.weights * batch.targets["counted"]
    for name, weight in {
        "ownership": config.ownership_weight,
        "score": config.score_weight,
    }.items():
        if weight and name in outputs:
            errors = (outputs[name] - batch.targets[name]) ** 2
            terms[name] = weight * (weights * errors.reshape(len(errors), -1).mean(dim=1)).mean()
    return terms
