"""MuZero's loss: AlphaZero's at every step of an unrolled game, and the model's own terms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from azero.games.game import Game
from azero.learners.alphazero.training.loss import METRIC
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.muzero.batch import Step, Unrolled, UnrolledBatches
from azero.learners.muzero.network import Imagination, MuZeroNet
from azero.learners.muzero.settings import MuZeroSettings
from azero.net.heads.head import Batch

Tensors = dict[str, Tensor]


class UnrollingTrainer(Trainer):
    """The real position weighs as much as all the imagined ones together."""

    network: MuZeroNet
    config: MuZeroSettings

    def __init__(self, network: MuZeroNet, games: Sequence[Game], config: MuZeroSettings) -> None:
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
        game, errors = step.after.game, {}
        if game.seats > 1:
            guess = outputs["again"]
            errors["turn"] = functional.binary_cross_entropy_with_logits(
                guess, step.again, reduction="none"
            )
        if game.has_returns:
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
    return {f"{METRIC}{name}/{depth}": own[going].mean() for name, own in errors.items()}
