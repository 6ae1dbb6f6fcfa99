"""From finished games to samples: their positions, with what the network should learn there."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.parts import Part, require
from azero.games.rules import FAR_BEYOND
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero import checks
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.heads.head import Head
from azero.net.heads.value import Value


class Targets(Part):
    """Replaceable: makes named arrays with a row for each position of a game.

    The built-in one gives `value`, the mover's value target, by TD(lambda). A user's may add
    `policy`, [T, actions], in place of the search's, and `weight`, which says how often a sample
    is drawn and does not scale its loss. `policy_mask` and `value_mask` scale those two terms of a
    sample's loss. Any other array reaches the loss in `batch.targets`.
    """

    config: AlphaZeroSettings

    def __call__(self, trajectory: Trajectory) -> dict[str, Array]:
        selfplay = self.config.selfplay
        value = Value(td_lambda=selfplay.td_lambda, material_share=selfplay.material_share or 0.0)
        targets = value.targets(trajectory)
        forced_weight = self.config.replay.forced_weight
        if forced_weight != 1 and self.config.search.forces_moves_in(trajectory.game):
            targets["weight"] = np.where(_has_forced_moves(trajectory), forced_weight, 1.0)
        return targets


def _has_forced_moves(trajectory: Trajectory) -> Array:
    """Return bool[T]: where forced moves rule out a legal move."""
    game, states = trajectory.game, trajectory["states"]
    return game.listed_tactics(states).counts < game.listing(states).counts


def make_samples(
    targets: Targets,
    heads: Sequence[Head],
    trajectories: Sequence[Trajectory],
    has_opponents: bool = False,
) -> dict[str, Samples]:
    """Return the games' positions by board, with their targets and those of further `heads`."""
    boards = defaultdict[str, list[Samples]](list)
    for number, trajectory in enumerate(trajectories):
        if not targets.config.net.learn_scale:
            _require_scale(trajectory)
        samples = Samples(trajectory.samples, game=np.full(len(trajectory), number))
        if has_opponents:  # their moves are no lesson, unless the targets say so
            samples["policy_mask"] = trajectory.searched.astype(np.float32)
        for head in heads:
            samples.update(checks.head_targets(head.targets(trajectory), samples, head))
        samples.update(checks.targets(targets(trajectory), trajectory, targets))
        earlier = boards[str(trajectory.game.board)]
        alike = not earlier or samples.layout == earlier[0].layout
        require(alike, targets, "__call__", "give every game the same arrays, of the same shapes")
        earlier.append(samples)
    return {board: Samples.join(games) for board, games in boards.items()}


def _require_scale(trajectory: Trajectory) -> None:
    """Refuse a return that no value can stand for. The game's check sees only random play."""
    game = trajectory.game
    if not game.has_returns:
        return
    states = np.vstack([trajectory["states"], trajectory.final_state[: game.stored_length]])
    largest = float(abs(game.returns_batch(states)).max())
    if largest > FAR_BEYOND * game.return_scale:
        raise InputError(
            f"self-play got a return of {largest:g} in {game.name}, far beyond its return_scale of "
            f"{game.return_scale:g}, so its values would be wrong. Start a new run with "
            "net.learn_scale=true, which finds the scale."
        )
