"""The trainer: gradient steps on batches from the replay buffer."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array, Rng, derive_seed, nest, unnest
from azero.base.errors import InputError
from azero.games.game import Game
from azero.inference.load import speed_up_training, trains_in_bf16
from azero.learners.alphazero import checks
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.batch import Batches
from azero.learners.alphazero.training.loss import METRIC, make_loss, sample_errors
from azero.learners.alphazero.training.optimizer import learning_rate, make_optimizer
from azero.learners.learner import Metrics
from azero.learners.optimizer_state import optimizer_arrays, restore_optimizer
from azero.net.heads import further_heads
from azero.net.heads.head import Batch
from azero.net.heads.policy import log_policy
from azero.net.networks import load_weights, weights_of
from azero.net.resnet import ResidualNet

_RATE_RAMP_STEPS = 30


class Trainer:
    """Owns the network that is being trained, and its optimizer."""

    def __init__(self, network: nn.Module, games: list[Game], config: AlphaZeroSettings) -> None:
        self.network = network.to(config.device)
        self.config = config
        self.steps = 0
        self.optimizer_began = 0
        """The steps before this optimizer's first, from which its rate ramps up."""
        self.games = games
        self.batches = {str(game.board): Batches(game, config) for game in games}
        self._kind = torch.device(config.device).type
        self._mixed = trains_in_bf16(config.trainer, config.device, config.selfplay.evaluator)
        if isinstance(network, ResidualNet) and self._kind != "mps":  # there it is far slower
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(network) if config.trainer.average else network
        """The network that plays."""
        speed_up_training(network, config.net, config.trainer, config.device, self._mixed)
        td_lambda = config.selfplay.td_lambda
        self.further_heads = further_heads(config.net, games[0], config.loss, td_lambda)
        """All heads but the policy and the value. The terms of those two come from `self.loss`."""
        self.loss = make_loss(config.loss, derive_seed(config.seed, "loss"))
        self._loss_module = self.loss if isinstance(self.loss, nn.Module) else nn.Module()
        self._trained = [*network.parameters(), *self._loss_module.to(config.device).parameters()]
        self.optimizer = make_optimizer(config.optimizer, self._trained, config.device)

    def with_network(self, network: nn.Module, config: AlphaZeroSettings) -> "Trainer":
        """Return a trainer that goes on from this one, with another network and a new optimizer."""
        successor = Trainer(network, self.games, config)
        successor.steps = successor.optimizer_began = self.steps
        load_weights(successor._loss_module, weights_of(self._loss_module))
        return successor

    def fit(self, buffer: ReplayBuffer, draws: float, progress: float, rng: Rng) -> Metrics:
        """Train on about `draws` samples. Return the mean losses, by name."""
        began = time.perf_counter()
        settings = self.config.trainer
        torch.set_num_threads(settings.threads or 1)
        torch.manual_seed(int(rng.integers(2**63)))  # for networks with dropout
        self.network.train()
        count = math.ceil(draws / settings.batch_size)
        rate = learning_rate(self.config, progress)
        logged = defaultdict[str, list[Tensor]](list)
        batches = (
            (board, rows, self.batches[board].make(buffer.samples[board], rows, weights, rng))
            for board, rows, weights in buffer.draw(count, settings.batch_size, rng)
        )
        heeds_errors = buffer.config.replay.target  # then a draw must wait for the step before it
        ahead = self._kind == "cuda" and not heeds_errors
        for board, rows, batch in prefetched(batches) if ahead else batches:
            outputs, terms = self._step(batch, rate)
            with torch.no_grad():
                logs = log_policy(outputs, batch)
                terms["train/policy_entropy"] = -(logs.exp() * logs).sum(dim=1).mean()
                for name, term in terms.items():
                    logged[name].append(term.detach())
                if heeds_errors:
                    errors = sample_errors(outputs, batch).cpu().numpy()
                    buffer.replay.update(buffer.samples[board], rows, errors)
        means = {name: float(sum(values)) / len(values) for name, values in logged.items()}
        means["time/train_seconds"] = time.perf_counter() - began
        return means | {"train/learning_rate": rate, "train/steps": self.steps}

    def _step(self, batch: Batch, rate: float) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Take one gradient step. Return the network's outputs, and the terms to log."""
        self.steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = rate * min(1.0, (self.steps - self.optimizer_began) / _RATE_RAMP_STEPS)
        outputs = self._forward(self.network, batch.planes)
        terms = self._terms(outputs, batch)
        metrics = {name: term for name, term in terms.items() if name.startswith(METRIC)}
        losses = {f"loss/{name}": term for name, term in terms.items() if name not in metrics}
        total = torch.stack(list(losses.values())).sum()
        self.optimizer.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(self._trained, self.config.trainer.max_grad_norm)
        self.optimizer.step()
        if self.average is not self.network:
            self._follow()
        return outputs, losses | {"loss/total": total} | metrics

    def _forward(self, network: nn.Module, planes: Tensor) -> dict[str, Tensor]:
        if not self._mixed:
            return network(planes)
        with torch.autocast(self._kind, torch.bfloat16):
            return {name: output.float() for name, output in network(planes).items()}

    def _terms(self, outputs: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
        """Return the terms of all heads. A user's loss may replace one of azero's own."""
        terms: dict[str, Tensor] = {}
        for head in self.further_heads:
            more = checks.loss_terms(head.loss(outputs, batch), head, "loss")
            for name in sorted(more.keys() & {"policy", "value", *terms}):
                raise InputError(f"{head.name} gives a second loss called {name}. Rename it.")
            terms |= more
        return terms | {str(name): term for name, term in self.loss(outputs, batch).items()}

    @torch.no_grad()
    def _follow(self) -> None:
        """Move the average towards the network. Early on it spans a tenth of the steps so far."""
        share = 1 / min(self.config.trainer.average, 1 + self.steps / 10)
        for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight, share)
        for averaged, buffer in zip(self.average.buffers(), self.network.buffers(), strict=True):
            averaged.copy_(buffer)

    @torch.no_grad()
    def adopt_edits(self, before: Mapping[str, Array]) -> None:
        """Copy into the trained network what the average has frozen, or changed since `before`."""
        trained = self.network.state_dict(keep_vars=True)
        for name, edited in self.average.state_dict(keep_vars=True).items():
            changed = edited != torch.tensor(before[name], device=edited.device)
            trained[name].copy_(edited.where(changed | (not edited.requires_grad), trained[name]))
            trained[name].requires_grad_(edited.requires_grad)

    def state(self) -> dict[str, Array]:
        """Return all but the weights that play."""
        state = {"steps": np.array(self.steps), "optimizer_began": np.array(self.optimizer_began)}
        state |= nest("loss", weights_of(self._loss_module))
        if self.average is not self.network:
            state |= nest("trained", weights_of(self.network))
        return state | nest("optimizer", optimizer_arrays(self.optimizer))

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> None:
        """Undo `state`, which may be empty."""
        load_weights(self.average, weights)
        load_weights(self.network, unnest("trained", state) or weights)
        if loss_weights := unnest("loss", state):
            load_weights(self._loss_module, loss_weights)
        restore_optimizer(self.optimizer, unnest("optimizer", state))
        self.steps = int(state.get("steps", 0))
        self.optimizer_began = int(state.get("optimizer_began", 0))


T = TypeVar("T")


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """Yield the same items, none of which may be None. A thread stays one ahead."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
