"""From finished games to what the network learns."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.base.parts import Part, require
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero import checks
from azero.learners.alphazero.final_count import count_targets
from azero.learners.alphazero.returns import coming_returns, require_scale, rival_targets
from azero.learners.alphazero.settings import AlphaZeroSettings


class Targets(Part):
    """Makes named arrays with a row for each position of a game.

    `value` is the value target for the mover. `policy`, [T, actions], replaces the search's policy.
    `weight` says how often a sample is drawn. Any other array reaches the loss in `batch.targets`.
    """

    config: AlphaZeroSettings

    def __call__(self, trajectory: Trajectory) -> dict[str, Array]:
        return {"value": td_lambda(trajectory, self.config.selfplay.td_lambda)}


def td_lambda(trajectory: Trajectory, weight: float) -> Array:
    """Blend the search's values with the outcome, from the end backwards. 1 gives the outcome."""
    if trajectory.game.has_returns:
        return coming_returns(trajectory, weight)[:, 0]
    signs = 1 - 2 * trajectory["mover"].astype(np.float32)
    values = (signs * trajectory["search_value"]).tolist()  # all for the first player
    later = float(trajectory.returns[0])
    for ply in reversed(range(len(values))):
        later = values[ply] = weight * later + (1 - weight) * values[ply]
    return signs * np.array(values, np.float32)


def make_samples(targets: Targets, trajectories: Sequence[Trajectory]) -> dict[str, Samples]:
    """Return the games' positions with their targets, by board. The games count from 0."""
    boards = defaultdict[str, list[Samples]](list)
    for number, trajectory in enumerate(trajectories):
        samples = Samples(trajectory.samples, game=np.full(len(trajectory), number))
        require_scale(trajectory)
        if targets.config.net.counts(trajectory.game):
            samples.update(count_targets(trajectory))
        samples.update(rival_targets(trajectory, targets.config.selfplay.td_lambda))
        samples.update(checks.targets(targets(trajectory), trajectory, targets))
        earlier = boards[str(trajectory.game.board)]
        alike = not earlier or samples.layout == earlier[0].layout
        require(alike, targets, "__call__", "give every game the same arrays, of the same shapes")
        earlier.append(samples)
    return {board: Samples.join(games) for board, games in boards.items()}
