"""How MuZero trains: on positions with the moves that followed them, by an unrolled loss."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azero.base.arrays import Array, Rng, nest, unnest
from azero.games.game import Game
from azero.games.rules import input_grid, seats_from
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.training.batch import Arrays, Batches, Drawn, Tensors
from azero.learners.alphazero.training.gradients import Gradients
from azero.learners.alphazero.training.loss import METRIC
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes, new_network
from azero.learners.muzero.settings import MuZeroSettings
from azero.net.checkpoint import REWARD_SCALE, VALUE_SCALE
from azero.net.heads.head import Batch
from azero.net.heads.value import OtherValues, rewards_of

_STEP = "step"
_CUT_OFF = -1


class ModelTargets(Targets):
    """Adds each step's `rewards`, and `ahead`: the rows to the model's next step.

    At a game's last step, that is 0, or _CUT_OFF if more was to come. Without afterstates, the
    model steps from decision to decision. It then sees dice as noise, and their rows weigh 0.
    """

    def __init__(self, usual: Targets) -> None:
        super().__init__(usual.config)
        self._usual = usual

    def __call__(self, trajectory: Trajectory) -> dict[str, Array]:
        game = trajectory.game
        skips_dice = game.has_chance and not self.config.net.afterstates
        rows = np.flatnonzero(~(game.by_chance(trajectory["states"]) & skips_dice))
        steps = replace(trajectory, samples=trajectory.samples.take(rows))
        in_turn = seats_from(game, steps["mover"])[:, : 1 + game.other_values]
        ahead = np.diff(rows, append=rows[-1:])
        ahead[-1:] = _CUT_OFF if trajectory.cut_off else 0
        targets = {"rewards": np.take_along_axis(rewards_of(steps), in_turn, 1), "ahead": ahead}
        targets |= self._usual(steps)
        if not skips_dice:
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
    dice_due: Tensor
    """float32[B]: 1 where the dice decide the step after it."""
    after: Batch
    """Its weights are 0 beyond the point at which a game was cut off."""


@dataclass(frozen=True)
class Unrolled(Batch):
    """A Batch, and what came of its positions."""

    steps: list[Step] = field(default_factory=list)


class UnrolledBatches(Batches):
    """Follows each game along its rows of the window. Past its end, random moves change nothing."""

    config: MuZeroSettings

    def __init__(self, game: Game, config: MuZeroSettings) -> None:
        super().__init__(game, config)
        self.hidden_grid = [1, 1] if config.net.dense_model else [*input_grid(game)]

    def draw(self, window: Samples, rows: Array, weights: Array, rng: Rng) -> Drawn:
        """Each later position has the fields of the Step that leads to it as further columns."""
        drawn = super().draw(window, rows, weights, rng)
        going = np.ones(len(rows), np.bool_)
        known = np.ones(len(rows), np.bool_)
        signs = np.ones(len(rows), np.float32)
        for _ in range(self.config.muzero.unroll):
            any_move = rng.integers(self.game.actions, size=len(rows))
            step = {
                "move": np.where(going, window["action"][rows], any_move),
                "rewards": window["rewards"][rows] * going[:, None],
            }
            ahead = window["ahead"][rows]
            known = known & (ahead != _CUT_OFF)
            later = rows + np.maximum(0, ahead)
            going = going & (later > rows)
            again = going & (window["mover"][later] == window["mover"][rows])
            rows = later
            signs = np.where(going, signs, -signs)
            final = signs * window["outcome"][rows] * (not self.game.has_returns)
            step |= {"again": again.astype(np.float32), "going": going, "final": final}
            step["known"] = known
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
                step["move"] = action_planes(self.game, self.hidden_grid, actions)
                step["dice_due"] = (encoded["by_chance"] & step["going"]).astype(np.float32)
                encoded["weights"] = drawn.weights * step.pop("known")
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
    if "others" in targets:
        targets["others"] = targets["others"] * going[:, None]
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
            losses = self._unmasked(outputs, step.after, step.going)
            losses |= self._model_terms(outputs, step)
            for name, term in losses.items():
                if not name.startswith(METRIC):
                    terms[name] = terms[name] + term / len(batch.steps)
            terms |= _quality(outputs, step.after, depth)
        return dict(terms)

    def _unmasked(self, outputs: Tensors, batch: Batch, going: Tensor | None = None) -> Tensors:
        """No rule will mask a move in search, so the policy must learn to.

        Past a game's end, only the values have something to learn.
        """
        batch = replace(batch, legal=torch.ones_like(batch.legal))
        in_play = batch if going is None else replace(batch, weights=batch.weights * going)
        heads = self.further_heads
        batches = [batch if isinstance(head, OtherValues) else in_play for head in heads]
        return self._head_terms(outputs, batches) | self._main_terms(outputs, batch)

    def _model_terms(self, outputs: Tensors, step: Step) -> Tensors:
        errors = {}
        cross_entropy = partial(functional.binary_cross_entropy_with_logits, reduction="none")
        if step.after.game.seats > 1:
            errors["turn"] = cross_entropy(outputs["again"], step.again)
        if "dice_due" in outputs:
            errors["dice"] = cross_entropy(outputs["dice_due"], step.dice_due)
        if step.after.game.has_returns:
            squares = (outputs["rewards"] - step.rewards) ** 2
            errors["reward"] = self._reward_weights(step.after) * squares.mean(dim=1)
        if weight := self.config.muzero.consistency_weight:
            with torch.no_grad():
                real = outputs["hidden"].clone()  # a game that has ended has no position to match
                real[step.going] = self.network.representation(step.after.planes[step.going])
            squares = (outputs["hidden"] - real) ** 2
            errors["consistency"] = weight * squares.mean(dim=(1, 2, 3))
        return {name: (step.after.weights * error).mean() for name, error in errors.items()}

    def _reward_weights(self, batch: Batch) -> Tensor | float:
        """Search adds a reward to a value, so a point of error costs at least as much in it."""
        weight = self.config.loss.value_weight
        if not self.config.net.learn_scale:
            return weight
        share = self.network.get_buffer(REWARD_SCALE) / self.network.get_buffer(VALUE_SCALE)
        return weight * (1 + batch.targets["value_mask"] * share**2)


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
