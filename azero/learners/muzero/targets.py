"""From a finished game to what the model must learn about each of its moves."""

from dataclasses import replace

import numpy as np

from azero.base.arrays import Array
from azero.learners.alphazero.targets import Targets
from azero.learners.alphazero.trajectory import Trajectory


class ModelTargets(Targets):
    """Adds each move's `rewards`, and `ahead`: the rows to the next decision, or 0 at the last.

    The model steps from decision to decision. So it sees dice as noise, and their rows weigh 0.
    """

    def __init__(self, usual: Targets) -> None:
        super().__init__(usual.config)
        self._usual = usual

    def __call__(self, trajectory: Trajectory) -> dict[str, Array]:
        game = trajectory.game
        rows = np.flatnonzero(~game.by_chance(trajectory["states"]))
        decisions = replace(trajectory, samples=trajectory.samples.take(rows))
        so_far = np.vstack([game.returns_batch(decisions["states"]), trajectory.returns])
        in_turn = game.seats_from(decisions["mover"])[:, : 1 + game.rival_returns]
        rewards = np.take_along_axis(np.diff(so_far, axis=0), in_turn, axis=1) / game.return_scale
        targets = {"rewards": rewards, "ahead": np.diff(rows, append=rows[-1:])}
        targets |= self._usual(decisions)
        if not game.has_chance:
            return targets
        spread = {}
        for name, column in ({"weight": np.ones(len(rows))} | targets).items():
            spread[name] = np.zeros((len(trajectory), *column.shape[1:]), column.dtype)
            spread[name][rows] = column
        return spread
