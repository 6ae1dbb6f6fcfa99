"""How MuZero trains: on positions with the moves that followed them, by an unrolled loss."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azero.base.arrays import Array, Rng, spread, stream
from azero.games.game import Game
from azero.games.rules import seats_from
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.training.batch import Batches
from azero.learners.alphazero.training.loss import METRIC
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes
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
        going = np.ones(len(rows), np.bool_)
        steps = []
        signs = np.ones(len(rows), np.float32)
        for _ in range(self.config.muzero.unroll):
            made = now.targets["made"].argmax(dim=1).cpu().numpy()
            actions = np.where(going, made, rng.integers(self.game.actions, size=len(rows)))
            rewards = window["rewards"][rows] * going[:, None]
            later = rows + window["ahead"][rows]
            going = going & (later > rows)
            again = going & (window["mover"][later] == window["mover"][rows])
            rows = later
            signs = np.where(going, signs, -signs)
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


Tensors = dict[str, Tensor]


class UnrollingTrainer(Trainer):
    """The real position weighs as much as all the imagined ones together."""

    network: MuZeroNet
    config: MuZeroSettings

    def __init__(self, network: MuZeroNet, games: list[Game], config: MuZeroSettings) -> None:
        if config.device != "mps":  # there it is far slower
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        super().__init__(network, games, config)
        self.batches = {str(game.board): UnrolledBatches(game, config) for game in games}
        self.imagination = Imagination(self.network)

    def _terms(self, outputs: Tensors, batch: Batch) -> Tensors:
        assert isinstance(batch, Unrolled)
        terms: Tensors = defaultdict(lambda: outputs["value"].new_zeros(()))
        terms |= self._unmasked(outputs, batch) | _quality(outputs, batch, 0)
        for depth, step in enumerate(batch.steps, 1):
            outputs = self._forward(self.imagination, torch.cat([outputs["hidden"], step.move], 1))
            losses = self._unmasked(outputs, step.after) | self._model_terms(outputs, step)
            for name, term in losses.items():
                if not name.startswith(METRIC):
                    terms[name] = terms[name] + term / len(batch.steps)
            terms |= _quality(outputs, step.after, depth)
        return dict(terms)

    def _unmasked(self, outputs: Tensors, batch: Batch) -> Tensors:
        """No rule will mask a move in search, so the policy must learn to."""
        return super()._terms(outputs, replace(batch, legal=torch.ones_like(batch.legal)))

    def _model_terms(self, outputs: Tensors, step: Step) -> Tensors:
        errors = {}
        if step.after.game.seats > 1:
            guess = outputs["again"]
            errors["turn"] = functional.binary_cross_entropy_with_logits(
                guess, step.again, reduction="none"
            )
        if step.after.game.has_returns:
            squares = (outputs["rewards"] - step.rewards) ** 2
            errors["reward"] = self.config.loss.value_weight * squares.mean(dim=1)
        if weight := self.config.muzero.consistency_weight:
            with torch.no_grad():
                real = outputs["hidden"].clone()  # a game that has ended has no position to match
                real[step.going] = self.network.representation(step.after.planes[step.going])
            squares = (outputs["hidden"] - real) ** 2
            errors["consistency"] = weight * squares.mean(dim=(1, 2, 3))
        return {name: (step.after.weights * error).mean() for name, error in errors.items()}


@torch.no_grad()
def _quality(outputs: Tensors, batch: Batch, depth: int) -> Tensors:
    """Measure the model after `depth` imagined moves, in the games that still go on."""
    going = batch.policy.sum(dim=1) > 0
    errors = {
        "value_error": abs(outputs["value"] - batch.value),
        "illegal_mass": (outputs["logits"].softmax(dim=1) * ~batch.legal).sum(dim=1),
    }
    if not going.any():
        return {}
    return {f"{METRIC}{name}/{depth}": error[going].mean() for name, error in errors.items()}
