"""What MuZero learns from: positions, each with the moves and positions that followed it."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from azero.base.arrays import Array, spread
from azero.base.seeds import Rng, stream
from azero.games.rules import seats_from
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.training.batch import Batches
from azero.learners.muzero.network import action_planes
from azero.learners.muzero.settings import MuZeroSettings
from azero.net.heads.head import Batch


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
        in_turn = seats_from(game, decisions["mover"])[:, : 1 + game.other_values]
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


@dataclass(frozen=True)
class Step:
    """One move in each of B games, and the position after it."""

    move: Tensor
    """As planes."""
    rewards: Tensor
    again: Tensor
    """float32[B]: 1 where the same seat moves next."""
    going: Tensor
    """bool[B]: where the game has not ended. Elsewhere, `after` has only a value."""
    after: Batch


@dataclass(frozen=True)
class Unrolled(Batch):
    """A Batch, and what came of its positions."""

    steps: list[Step] = field(default_factory=list)


class UnrolledBatches(Batches):
    """Follows each game along its rows of the window. Past its end, random moves change nothing."""

    config: MuZeroSettings

    def make(self, window: Samples, rows: Array, weights: Array, rng: Rng) -> Unrolled:
        turn = int(rng.integers(2**63))  # the same stream turns all of a game's positions alike
        first = now = self._positions(window, rows, weights, turn)
        going, steps, signs = np.ones(len(rows), np.bool_), [], np.ones(len(rows), np.float32)
        for _ in range(self.config.muzero.unroll):
            made = now.targets["made"].argmax(dim=1).cpu().numpy()
            actions = np.where(going, made, rng.integers(self.game.actions, size=len(rows)))
            rewards = window["rewards"][rows] * going[:, None]
            later = rows + window["ahead"][rows]
            going = going & (later > rows)
            again = going & (window["mover"][later] == window["mover"][rows])
            rows, signs = later, np.where(going, signs, -signs)
            now = self._positions(window, rows, weights, turn)
            final = signs * window["outcome"][rows] * (not self.game.has_returns)
            step = Step(
                move=self._tensor(action_planes(self.game, [*now.planes.shape[2:]], actions)),
                rewards=self._tensor(rewards),
                again=self._tensor(again.astype(np.float32)),
                going=self._tensor(going),
                after=_with_ends(now, self._tensor(going), self._tensor(final)),
            )
            steps.append(step)
        return Unrolled(**vars(first), steps=steps)

    def _positions(self, window: Samples, rows: Array, weights: Array, turn: int) -> Batch:
        """The move `made` goes along as a target, so that it is turned with its position."""
        samples = window.take(rows)
        actions = samples["action"][:, None]
        samples["made"] = spread(actions, np.ones(actions.shape), self.game.actions)
        del samples["rewards"], samples["ahead"]
        return super().make(samples, np.arange(len(rows)), weights, stream(turn))


def _with_ends(batch: Batch, going: Tensor, final: Tensor) -> Batch:
    """Leave finished games their `final` value alone to learn."""
    targets = dict(batch.targets)
    for name in targets.keys() & {"others", "counted"}:
        targets[name] = (targets[name].t() * going).t()
    value = torch.where(going, batch.value, final)
    return replace(batch, policy=batch.policy * going[:, None], value=value, targets=targets)
