"""Learn a game for points: what each seat will still get, as a share of the game's scale."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.rules import FAR_BEYOND
from azero.games.trajectory import Trajectory
from azero.learners.alphazero.settings import LossConfig
from azero.learners.alphazero.training.batch import Batch


def coming_returns(trajectory: Trajectory, weight: float) -> Array:
    """Return [T, seats], from the mover on. Each seat's TD(lambda) heeds its own searches."""
    game, movers = trajectory.game, trajectory["mover"]
    so_far = game.returns_batch(trajectory["states"]) / game.return_scale
    totals, later = np.empty_like(so_far), trajectory.returns / game.return_scale
    for ply, mover in reversed(list(enumerate(movers.tolist()))):
        expected = so_far[ply, mover] + trajectory["search_value"][ply]
        later[mover] = weight * later[mover] + (1 - weight) * expected
        totals[ply] = later
    return np.take_along_axis(totals - so_far, game.seats_from(movers), axis=1).astype(np.float32)


def require_scale(trajectory: Trajectory) -> None:
    """Refuse a return that no value can stand for. The game's check sees only random play."""
    game = trajectory.game
    if not game.has_returns:
        return
    states = np.vstack([trajectory["states"], trajectory.final_state[: game.stored_length]])
    largest = float(abs(game.returns_batch(states)).max())
    if largest > FAR_BEYOND * game.return_scale:
        raise InputError(
            f"self-play got a return of {largest:g} in {game.name}, far beyond its return_scale of "
            f"{game.return_scale:g}, so its values would be wrong. Set return_scale to about the "
            "most that a seat can get, and start a new run."
        )


def rival_targets(trajectory: Trajectory, weight: float) -> dict[str, Array]:
    """Return the values of the other seats, in a game that needs them."""
    if not trajectory.game.rival_returns:
        return {}
    return {"others": coming_returns(trajectory, weight)[:, 1:]}


def rival_losses(
    outputs: Mapping[str, Tensor], batch: Batch, config: LossConfig
) -> dict[str, Tensor]:
    """Return the squared error of the other seats' values."""
    if not batch.game.rival_returns:
        return {}
    errors = ((outputs["others"] - batch.targets["others"]) ** 2).mean(dim=1)
    return {"others": config.value_weight * (batch.weights * errors).mean()}
