"""From an encoded batch to the gradients of its loss."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from azero.base.arrays import derive_seed
from azero.base.errors import InputError
from azero.base.machine import core_count
from azero.games.game import Game
from azero.inference.load import speed_up_training, trains_in_bf16, trains_with_winograd
from azero.learners.alphazero import checks
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.batch import Batches, Tensors
from azero.learners.alphazero.training.loss import METRIC, make_loss, sample_errors
from azero.learners.alphazero.training.value_scale import SQUARED_ERROR
from azero.net.heads import further_heads
from azero.net.heads.from_to import listed_logits
from azero.net.heads.head import Batch
from azero.net.heads.policy import log_policy
from azero.net.move_ends import ENDS
from azero.net.networks import new_network
from azero.net.resnet import ResidualNet, scores_listed_moves

ERRORS = "errors"
"""Beside the terms to log: each sample's error, if the user's Replay wants to hear of it."""


class Gradients:
    """The network that is being trained, with its loss. Each process of the trainer has one."""

    new_network = staticmethod(new_network)
    batches_type: Callable[[Game, Any], Batches] = Batches
    takes_one_path = True
    """Whether azero's own code here runs the same kernels for every batch of a shape."""

    def __init__(self, network: nn.Module, games: list[Game], config: AlphaZeroSettings) -> None:
        self._scores_listed_moves = scores_listed_moves(network)
        self.network = network.to(config.device)
        self.config = config
        self.device = torch.device(config.device)
        self.has_graphs = self.device.type == "cuda"
        self.batches = {str(game.board): self.batches_type(game, config) for game in games}
        runtime = None if config.net.classes else config.selfplay.evaluator
        self._mixed = trains_in_bf16(config.trainer, config.device, runtime)
        if self._likes_channels_last() and self.device.type != "mps":  # there it is far slower
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        td_lambda = config.selfplay.td_lambda
        self.further_heads = further_heads(config.net, games[0], config.loss, td_lambda)
        """All heads but the policy and the value. The terms of those two come from `self.loss`."""
        self.loss = make_loss(config.loss, derive_seed(config.seed, "loss"))
        self.loss_module = self.loss if isinstance(self.loss, nn.Module) else nn.Module()
        self.weights = [*network.parameters(), *self.loss_module.to(self.device).parameters()]

    def speed_up(self) -> None:
        """On a CPU, use azero's own convolutions where they pay."""
        config = self.config
        threads = config.trainer.threads or 1
        winograd = trains_with_winograd(config.net, config.trainer.winograd, threads, self._mixed)
        if winograd and self.device.type == "cpu":
            plain_loss = not (config.loss.target or config.net.classes)
            spare_core = core_count() > (config.trainer.processes or 1) * threads
            speed_up_training(self.network, plain_loss, spare_core)

    def compute(self, board: str, tensors: Tensors, share: float = 1.0) -> Tensors:
        """Give the weights new gradients, times the `share` of its batch that these samples are.

        Return the terms to log.
        """
        outputs, batch = self._outputs_and_batch(board, tensors)
        terms = self._terms(outputs, batch)
        metrics = {name: term for name, term in terms.items() if name.startswith(METRIC)}
        losses = {f"loss/{name}": term for name, term in terms.items() if name not in metrics}
        total = torch.stack(list(losses.values())).sum()
        for weight in self.weights:
            weight.grad = None
        (total if share == 1 else share * total).backward()
        with torch.no_grad():
            logs = log_policy(outputs, batch)
            logged = losses | {"loss/total": total} | metrics
            logged["train/policy_entropy"] = -(logs.exp() * logs).sum(dim=1).mean()
            if self.config.net.learn_scale:
                logged[SQUARED_ERROR] = ((outputs["value"] - batch.value) ** 2).mean()
            if self.config.replay.target:
                logged[ERRORS] = sample_errors(outputs, batch)
        return {name: term.detach() for name, term in logged.items()}

    def _outputs_and_batch(self, board: str, tensors: Tensors) -> tuple[Tensors, Batch]:
        batches = self.batches[board]
        if not self._scores_listed_moves:
            batch = batches.on_device(tensors)
            return self._forward(self.network, batch.planes), batch
        batch = batches.listed_on_device(tensors)
        outputs = self._forward(self.network, batch.planes)
        move_ends = tensors["move_ends"].long().unbind(1)
        return outputs | {"logits": listed_logits(outputs[ENDS], *move_ends)}, batch

    def _likes_channels_last(self) -> bool:
        return isinstance(self.network, ResidualNet)

    def _forward(self, network: nn.Module, planes: Tensor) -> Tensors:
        if not self._mixed:
            return network(planes)
        # A graph must not keep copies of the weights.
        with torch.autocast(self.device.type, torch.bfloat16, cache_enabled=not self.has_graphs):
            return {name: output.float() for name, output in network(planes).items()}

    def _terms(self, outputs: Tensors, batch: Batch) -> Tensors:
        """Return the terms of all heads. A user's loss may replace one of azero's own."""
        batches = [batch] * len(self.further_heads)
        return self._head_terms(outputs, batches) | self._main_terms(outputs, batch)

    def _main_terms(self, outputs: Tensors, batch: Batch) -> Tensors:
        return {str(name): term for name, term in self.loss(outputs, batch).items()}

    def _head_terms(self, outputs: Tensors, batches: list[Batch]) -> Tensors:
        """Return the terms of the further heads, each on its own batch."""
        terms: Tensors = {}
        for head, batch in zip(self.further_heads, batches, strict=True):
            more = checks.loss_terms(head.loss(outputs, batch), head, "loss")
            for name in sorted(more.keys() & {"policy", "value", *terms}):
                raise InputError(f"{head.name} gives a second loss called {name}. Rename it.")
            terms |= more
        return terms
