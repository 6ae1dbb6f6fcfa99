"""The trainer: gradient steps on batches from the replay buffer."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array, Rng, nest, unnest
from azero.games.game import Game
from azero.inference.load import as_cuda_graphs
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.batch import Arrays, Drawn, Tensors
from azero.learners.alphazero.training.gradients import ERRORS, Gradients
from azero.learners.alphazero.training.optimizer import learning_rate, make_optimizer
from azero.learners.alphazero.training.team import Team
from azero.learners.alphazero.training.value_scale import SQUARED_ERROR, ValueScale
from azero.learners.learner import Metrics
from azero.learners.optimizer_state import optimizer_arrays, restore_optimizer
from azero.net.networks import has_hooks, load_weights, weights_of
from azero.net.ties import Ties, shared_turns

_RATE_RAMP_STEPS = 30


class _Work(NamedTuple):
    """What one step learns from."""

    board: str
    rows: Array
    own: Arrays
    """This process's share of the batch, encoded."""
    others: list[Drawn]


class Trainer:
    """Owns the network that is being trained, and its optimizer."""

    def __init__(
        self,
        network: nn.Module,
        games: list[Game],
        config: AlphaZeroSettings,
        kind: type[Gradients] = Gradients,
        team: Team | None = None,
    ) -> None:
        self.gradients = kind(network, games, config)
        self.network = self.gradients.network
        self.average = copy.deepcopy(network) if config.trainer.average else network
        """The network that plays."""
        self.gradients.speed_up()
        self.config = config
        self.games = games
        self.team = team or Team(config)
        self.steps = 0
        self.optimizer_began = 0
        """The steps before this optimizer's first, from which its rate ramps up."""
        self.optimizer = make_optimizer(config.optimizer, self.gradients.weights, config.device)
        self.value_scale = ValueScale([network, self.average]) if config.net.learn_scale else None
        self._pairs = list(zip(self.average.parameters(), network.parameters(), strict=True))
        may_tie = config.trainer.ties_weights
        self._turns = shared_turns(games, config.net.features) if may_tie else set()
        self.ties = Ties(self.network, self._turns)
        self._graphs: dict[str, Callable[[Tensors], Mapping[str, Tensor]]] = {}

    def with_network(self, network: nn.Module, config: AlphaZeroSettings) -> "Trainer":
        """Return a trainer that goes on from this one, with another network and a new optimizer."""
        successor = Trainer(network, self.games, config, type(self.gradients), self.team)
        successor.steps = successor.optimizer_began = self.steps
        load_weights(successor.gradients.loss_module, weights_of(self.gradients.loss_module))
        return successor

    def fit(
        self, buffer: ReplayBuffer, draws: float, progress: float, rng: Rng, size: int | None = None
    ) -> Metrics:
        """Train on about `draws` samples, in batches of a `size`. Return the mean losses."""
        began = time.perf_counter()
        size = size or self.config.trainer.batch_size
        count = math.ceil(draws / size)
        rate = learning_rate(self.config, progress)
        seed = int(rng.integers(2**62))
        torch.set_num_threads(self.config.trainer.threads or 1)
        torch.manual_seed(seed)  # for networks with dropout
        self.network.train()
        if self.value_scale:
            self.value_scale.follow(buffer.samples.values())
        self.team.prepare(self.gradients, self.games, seed)
        step = self._recorded_step if self._can_record() else self._step

        logged = defaultdict[str, list[Tensor]](list)
        works = (self._prepare(buffer, *drawn, rng) for drawn in buffer.draw(count, size, rng))
        for work in prefetched(works) if self._prepares_ahead(buffer) else works:
            self.steps += 1
            ramp = min(1.0, (self.steps - self.optimizer_began) / _RATE_RAMP_STEPS)
            terms = dict(step(work, rate * ramp))
            errors = terms.pop(ERRORS, None)
            if buffer.config.replay.target:
                assert errors is not None
                buffer.replay.update(buffer.samples[work.board], work.rows, errors.cpu().numpy())
            for name, term in terms.items():
                logged[name].append(term)

        self.ties.level(self.network)
        self.ties.level(self.average)
        means = {name: float(torch.stack(terms).float().mean()) for name, terms in logged.items()}
        if self.value_scale:
            means |= self.value_scale.note(means[SQUARED_ERROR], count)
        means["time/train_seconds"] = time.perf_counter() - began
        state = {"learning_rate": rate, "steps": self.steps, "batch_size": size}
        return means | nest("train", state)

    def _prepare(
        self, buffer: ReplayBuffer, board: str, rows: Array, weights: Array, rng: Rng
    ) -> _Work:
        batches = self.gradients.batches[board]
        drawn = batches.draw(buffer.samples[board], rows, weights, rng)
        if self.value_scale:
            drawn = self.value_scale.applied(drawn)
        own, *others = self.team.split(drawn)
        return _Work(board, rows, batches.encode(own), others)

    def _prepares_ahead(self, buffer: ReplayBuffer) -> bool:
        """Not if a draw waits for the step before it, or if two threads would run a user's game."""
        config = self.config
        users_step = config.loss.target or config.net.classes
        if buffer.config.replay.target or (config.game.target and users_step):
            return False
        return config.device != "cpu" or self.team.size > 1 or (config.trainer.threads or 1) > 1

    def _step(self, work: _Work, rate: float) -> Tensors:
        """Take one gradient step, and return the terms to log."""
        terms = self.team.compute(self.gradients, work.board, work.own, work.others)
        self._update(rate, self._average_share())
        return terms

    @torch.no_grad()
    def _update(self, rate: Any, average_share: Any) -> None:
        """Move the weights, and the average towards them. Both numbers may be tensors."""
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.ties.share_gradients()
        nn.utils.clip_grad_norm_(self.gradients.weights, self.config.trainer.max_grad_norm)
        self.optimizer.step()
        if self.average is self.network:
            return
        for mean, weight in self._pairs:
            mean.lerp_(weight, average_share)
        if self.config.net.classes:  # azero's own networks have no buffers
            for averaged, buffer in zip(
                self.average.buffers(), self.network.buffers(), strict=True
            ):
                averaged.copy_(buffer)

    def _average_share(self) -> float:
        """Early on, the average spans a tenth of the steps so far."""
        return 1 / min(max(1, self.config.trainer.average), 1 + self.steps / 10)

    def _can_record(self) -> bool:
        """A graph repeats no Python, so any code of the user's in a step rules it out."""
        config = self.config
        users = config.net.classes or config.loss.target or config.optimizer.target
        alone = self.gradients.has_graphs and self.team.size == 1
        weights = self.gradients.weights
        hooked = any(w._backward_hooks or w._post_accumulate_grad_hooks for w in weights)
        hooked |= has_hooks(self.network)
        return alone and self.gradients.takes_one_path and not (users or hooked)

    def _recorded_step(self, work: _Work, rate: float) -> Tensors:
        """Do as `_step`, with a CUDA graph."""
        if work.board not in self._graphs:
            whole_step = partial(self._whole_step, work.board)
            self._graphs[work.board] = as_cuda_graphs(whole_step, self.gradients.device)
        arrays = work.own | {"rates": np.array([rate, self._average_share()], np.float32)}
        pinned = {name: torch.from_numpy(array).pin_memory() for name, array in arrays.items()}
        return {name: term.clone() for name, term in self._graphs[work.board](pinned).items()}

    def _whole_step(self, board: str, tensors: Mapping[str, Tensor]) -> Tensors:
        terms = self.gradients.compute(board, dict(tensors))
        self._update(*tensors["rates"])
        return terms

    @torch.no_grad()
    def adopt_edits(self, before: Mapping[str, Array]) -> None:
        """Copy into the trained network what the average has frozen, or changed since `before`."""
        self._graphs = {}  # they would not see a frozen weight, or a new state of the optimizer
        trained = self.network.state_dict(keep_vars=True)
        for name, edited in self.average.state_dict(keep_vars=True).items():
            changed = edited != torch.tensor(before[name], device=edited.device)
            trained[name].copy_(edited.where(changed | (not edited.requires_grad), trained[name]))
            trained[name].requires_grad_(edited.requires_grad)
        self.ties = Ties(self.network, self._turns)

    def state(self) -> dict[str, Array]:
        """Return all but the weights that play."""
        state = {"steps": np.array(self.steps), "optimizer_began": np.array(self.optimizer_began)}
        state |= nest("loss", weights_of(self.gradients.loss_module))
        if self.value_scale:
            state |= self.value_scale.state()
        if self.average is not self.network:
            state |= nest("trained", weights_of(self.network))
        return state | nest("optimizer", optimizer_arrays(self.optimizer))

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> None:
        """Undo `state`, which may be empty."""
        self._graphs = {}
        load_weights(self.average, weights)
        load_weights(self.network, unnest("trained", state) or weights)
        self.ties = Ties(self.network, self._turns)
        if loss_weights := unnest("loss", state):
            load_weights(self.gradients.loss_module, loss_weights)
        restore_optimizer(self.optimizer, unnest("optimizer", state))
        if self.value_scale:
            self.value_scale.restore(state)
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
