"""The value heads foresee what the mover will get, and what the other seats will."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.game import Game
from azero.games.rules import seats_from
from azero.games.trajectory import Trajectory
from azero.net.heads.head import Batch, Features, Head, Outputs, Sizes
from azero.net.move_ends import ENDS

_MOST_FOR_MATERIAL = 0.8
"""No lead is worth as much as a win, so that it always pays to finish."""
_CLEAR_LEAD = 3.0
"""A lead of so much is worth half of that."""


@dataclass
class Value(Head):
    """Gives the mover's `value`, and as `raw_value` the same before its tanh.

    Actions that are no cells, such as a pass, also concern the whole board. So its layer gives
    their logits too.
    """

    weight: float = 1.0
    td_lambda: float = 1.0
    material_share: float = 0.0
    name = "value_and_extras"

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        return nn.Linear(sizes.summary, 1 + game.extra_actions)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        numbers = module(features.summary)
        raw_value = numbers[:, 0]
        values = {"value": raw_value.tanh(), "raw_value": raw_value}
        if ENDS in outputs:
            return values
        logits = numbers[:, 1:]
        if "logits" in outputs:
            logits = torch.cat([outputs["logits"], logits], dim=1)
        return {"logits": logits, **values}

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        if trajectory.game.has_returns:
            return {"value": coming_returns(trajectory, self.td_lambda)[:, 0]}
        return {"value": blended_outcome(trajectory, self.td_lambda, self.material_share)}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        squared_error = (outputs["value"] - batch.value) ** 2
        return {"value": self.weight * (batch.value_weights * squared_error).mean()}


@dataclass
class OtherValues(Head):
    """In a game for points, gives `others`: the values of the seats after the mover's, in turn."""

    weight: float = 1.0
    td_lambda: float = 1.0
    name = "rival_values"

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        return nn.Linear(sizes.summary, game.other_values)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        return {"others": module(features.summary).tanh()}

    def targets(self, trajectory: Trajectory) -> dict[str, Array]:
        return {"others": coming_returns(trajectory, self.td_lambda)[:, 1:]}

    def loss(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        errors = ((outputs["others"] - batch.targets["others"]) ** 2).mean(dim=1)
        return {"others": self.weight * (batch.value_weights * errors).mean()}


def material_values(trajectory: Trajectory) -> Array:
    """Return float32[T]: what the material after each move is worth to the first player."""
    game = trajectory.game
    stored = slice(game.stored_length)
    states = np.vstack([trajectory["states"][1:, stored], trajectory.final_state[stored]])
    leads = game.material(states)
    return _MOST_FOR_MATERIAL * leads / (abs(leads) + _CLEAR_LEAD)


def blended_outcome(trajectory: Trajectory, td_lambda: float, material_share: float = 0.0) -> Array:
    """Blend the search's values with the outcome, from the end backwards. 1 gives the outcome.

    With a `material_share`, it is as if the game might stop after each move, and be scored by its
    material. A win is then worth more the sooner it comes, so a resignation is no win yet.
    """
    signs = 1 - 2 * trajectory["mover"].astype(np.float32)
    values = (signs * trajectory["search_value"]).tolist()  # all for the first player
    searched = trajectory.searched.tolist()
    blunders = trajectory.blunders.tolist()
    later = float(trajectory.returns[0])
    material = material_values(trajectory).tolist() if material_share else [0.0] * len(values)
    if material_share and trajectory.resigned and searched[-1]:
        later = values[-1]
    for ply in reversed(range(len(values))):
        later += material_share * (material[ply] - later)
        if blunders[ply]:
            later = values[ply]
        elif searched[ply]:
            later = td_lambda * later + (1 - td_lambda) * values[ply]
        values[ply] = later
    return signs * np.array(values, np.float32)


def coming_returns(trajectory: Trajectory, td_lambda: float) -> Array:
    """Return what each seat still gets, [T, seats] from the mover on, in units of `return_scale`.

    Each seat's TD(lambda) heeds its own searches. In a game that was cut off, its last search
    stands in for all that was to come, and so does the search before a detour's step.
    """
    game = trajectory.game
    movers = trajectory["mover"]
    values = trajectory["search_value"]
    searched = trajectory.searched
    lambdas = np.where(searched, td_lambda, 1.0)
    lambdas[trajectory.blunders] = 0
    at_end = np.zeros(game.seats)
    for seat in np.unique(movers[searched]) if trajectory.cut_off else ():
        last = np.flatnonzero(searched & (movers == seat))[-1]
        lambdas[last] = 0
        at_end[seat] = values[last]
    rewards = rewards_of(trajectory)
    coming = _td_lambda(rewards, _discounts(trajectory), lambdas, movers, values, at_end)
    return np.take_along_axis(coming, seats_from(game, movers), axis=1).astype(np.float32)


def rewards_of(trajectory: Trajectory) -> Array:
    """Return float64[T, seats]: what each step gave, in units of `return_scale`."""
    game = trajectory.game
    so_far = np.vstack([game.returns_batch(trajectory["states"]), trajectory.returns])
    return np.diff(so_far.astype(np.float64), axis=0) / game.return_scale


def _discounts(trajectory: Trajectory) -> Array:
    """Return what the position after each step counts. No time has passed while dice are due."""
    game = trajectory.game
    discounts = np.full(len(trajectory), float(game.discount_factor))
    if game.discount_factor < 1:
        discounts[:-1][game.by_chance(trajectory["states"][1:])] = 1
    return discounts


@kernel
def _td_lambda(
    rewards: Array, discounts: Array, lambdas: Array, movers: Array, values: Array, at_end: Array
) -> Array:
    coming = np.empty_like(rewards)
    for seat in range(len(at_end)):
        later = at_end[seat]
        for ply in range(len(rewards) - 1, -1, -1):
            later = rewards[ply, seat] + discounts[ply] * later
            if movers[ply] == seat:
                later = lambdas[ply] * later + (1 - lambdas[ply]) * values[ply]
            coming[ply, seat] = later
    return coming
