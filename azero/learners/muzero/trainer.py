"""How MuZero trains: on positions with the moves that followed them, by an unrolled loss."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azero.base.arrays import Array, Rng, nest, unnest
from azero.games.game import Game
from azero.games.rules import seats_from
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.training.batch import Arrays, Batches, Drawn, Tensors
from azero.learners.alphazero.training.gradients import Gradients
from azero.learners.alphazero.training.loss import METRIC
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes, new_network
from azero.learners.muzero.settings import MuZeroSettings
from azero.net.heads.head import Batch

_STEP = "step"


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

    def draw(self, window: Samples, rows: Array, weights: Array, rng: Rng) -> Drawn:
        """Each later position has the fields of the Step that leads to it as further columns."""
        drawn = super().draw(window, rows, weights, rng)
        going = np.ones(len(rows), np.bool_)
        signs = np.ones(len(rows), np.float32)
        for _ in range(self.config.muzero.unroll):
            any_move = rng.integers(self.game.actions, size=len(rows))
            step = {
                "move": np.where(going, window["action"][rows], any_move),
                "rewards": window["rewards"][rows] * going[:, None],
            }
            later = rows + window["ahead"][rows]
            going = going & (later > rows)
            again = going & (window["mover"][later] == window["mover"][rows])
            rows = later
            signs = np.where(going, signs, -signs)
            final = signs * window["outcome"][rows] * (not self.game.has_returns)
            step |= {"again": again.astype(np.float32), "going": going, "final": final}
            drawn.samples.append(Samples(window.take(rows) | nest(_STEP, step)))
        return drawn

    def encode(self, drawn: Drawn) -> Arrays:
        arrays: Arrays = {}
        for depth, samples in enumerate(drawn.samples):
            own = {name: column for name, column in samples.items() if "/" not in name}
            del own["rewards"], own["ahead"]
            encoded = self._encode(Samples(own), drawn)
            if step := unnest(_STEP, samples):
                actions = self.turned_actions(step["move"][:, None], drawn.symmetries)[:, 0]
                step["move"] = action_planes(self.game, [*encoded["planes"].shape[2:]], actions)
            arrays |= nest(str(depth), encoded | nest(_STEP, step))
        return arrays | {"weights": drawn.weights}

    def on_device(self, tensors: Tensors) -> Unrolled:
        steps = []
        for depth in range(1, 1 + self.config.muzero.unroll):
            own = unnest(str(depth), tensors)
            step = unnest(_STEP, own)
            after = _with_ends(super().on_device(own), step["going"], step.pop("final"))
            steps.append(Step(**step, after=after))
        return Unrolled(**vars(super().on_device(unnest("0", tensors))), steps=steps)


def _with_ends(batch: Batch, going: Tensor, final: Tensor) -> Batch:
    """Leave finished games their `final` value alone to learn."""
    targets = dict(batch.targets)
    for name in targets.keys() & {"others", "counted"}:
        targets[name] = (targets[name].t() * going).t()
    value = torch.where(going, batch.value, final)
    return replace(batch, policy=batch.policy * going[:, None], value=value, targets=targets)


class UnrolledGradients(Gradients):
    """The real position weighs as much as all the imagined ones together."""

    network: MuZeroNet
    config: MuZeroSettings
    new_network = staticmethod(new_network)
    batches_type = UnrolledBatches
    takes_one_path = False

    def __init__(self, network: MuZeroNet, games: list[Game], config: MuZeroSettings) -> None:
        super().__init__(network, games, config)
        self.imagination = Imagination(self.network)

    def _likes_channels_last(self) -> bool:
        return True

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
