"""The trainer: gradient steps on batches from the replay buffer."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

from azero.base.errors import InputError
from azero.base.plugins import instantiate
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.training.config import OptimizerConfig, TrainConfig
from azero.training.loss import Batch, Loss, PolicyValueLoss, checked, log_policy
from azero.training.replay import Replay
from azero.training.samples import Samples

_WARM_UP_STEPS = 30
_FINAL_RATE = 0.05


def rate_factor(progress: float, decay_from: float) -> float:
    """Return the share of the full learning rate that applies at `progress` of the budget."""
    if progress <= decay_from or decay_from == 1:
        return 1.0
    return 1 - (1 - _FINAL_RATE) * min(1.0, (progress - decay_from) / (1 - decay_from))


def has_bf16(device_kind: str) -> bool:
    """Tell whether the hardware computes in bf16. Emulating it is slower than fp32."""
    if device_kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device_kind != "cpu" or not hasattr(torch.cpu, "get_capabilities"):
        return False  # an older torch cannot tell
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _optimizer(config: OptimizerConfig, network: nn.Module, device: str) -> torch.optim.Optimizer:
    weights = list(network.parameters())
    offered: dict[str, Any] = {"lr": config.lr, "weight_decay": config.weight_decay}
    if config.target is None:
        return torch.optim.AdamW(weights, **offered, fused=device != "mps")
    optimizer = instantiate(config.target, weights, keywords=config.arguments, offered=offered)
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise InputError(f"{config.target} is no optimizer. Derive it from torch.optim.Optimizer.")
    return optimizer


class Trainer:
    """Owns the network that is being trained, and its optimizer."""

    def __init__(self, network: nn.Module, games: Sequence[Game], config: TrainConfig, device: str):
        self.network, self.config, self.device = network.to(device), config, device
        self.games = {str(game.board): game for game in games}
        self.steps = 0
        self._kind, bf16 = torch.device(device).type, config.trainer.bf16
        if bf16 is None:
            bf16 = self._kind == "cuda" and config.selfplay.evaluator == "mixed"
        self._mixed = bf16 and has_bf16(self._kind)
        self._symmetries = {
            board: [np.array(side) for side in zip(*game.symmetries(), strict=True)]
            for board, game in self.games.items()
        }
        if config.net.target is None:
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(network) if config.trainer.average else network
        """The network that plays."""
        self.optimizer = _optimizer(config.optimizer, network, device)
        self.loss: Loss = PolicyValueLoss(config.loss.value_weight)
        if config.loss.target:
            weight = {"value_weight": config.loss.value_weight}
            own = instantiate(config.loss.target, keywords=config.loss.arguments, offered=weight)
            self.loss = checked(config.loss.target, own)

    def fit(self, replay: Replay, fresh: int, progress: float, rng: Rng) -> dict[str, float]:
        """Take the steps that `fresh` new samples earn. Return the mean losses, by name."""
        settings = self.config.trainer
        torch.set_num_threads(settings.threads or 1)
        torch.manual_seed(int(rng.integers(2**63)))  # for networks with dropout
        self.network.train()
        count = math.ceil(settings.reuse * fresh / settings.batch_size)
        rate = self.config.optimizer.lr * rate_factor(progress, settings.decay_from)
        sums: dict[str, torch.Tensor | float] = defaultdict(float)
        for board, samples in replay.batches(count, settings.batch_size, rng):
            self.steps += 1
            for group in self.optimizer.param_groups:
                group["lr"] = rate * min(1.0, self.steps / _WARM_UP_STEPS)
            for name, term in self._step(self.batch(board, samples, rng)).items():
                sums[name] += term.detach()
        means = {name: float(total) / count for name, total in sums.items()}
        return means | {"train/learning_rate": rate, "train/steps": self.steps}

    def batch(self, board: str, samples: Samples, rng: Rng) -> Batch:
        """Turn and flip each sample at random, and encode it."""
        game, (states, policy, value) = self.games[board], samples
        if self.config.trainer.symmetries:
            state_orders, action_orders = self._symmetries[board]
            picks = rng.integers(len(state_orders), size=len(states))
            states = np.take_along_axis(states, state_orders[picks], axis=1)
            policy = np.take_along_axis(policy, action_orders[picks], axis=1)
        policy = policy.astype(np.float32)
        policy /= policy.sum(axis=1, keepdims=True)
        planes = game.encode_batch(states, self.config.net.features)
        arrays = states, planes, game.survey(states).moves, policy, value
        return Batch(game, *(torch.from_numpy(array).to(self.device) for array in arrays))

    def _follow(self) -> None:
        """Move the average towards the network. Early on it spans a tenth of the steps so far."""
        share = 1 / min(self.config.trainer.average, 1 + self.steps / 10)
        for mean, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight, share)
        for own, buffer in zip(self.average.buffers(), self.network.buffers(), strict=True):
            own.copy_(buffer)

    def _step(self, batch: Batch) -> dict[str, torch.Tensor]:
        cast = torch.autocast(self._kind, torch.bfloat16) if self._mixed else nullcontext()
        with cast:
            outputs = self.network(batch.planes)
        outputs = {name: out.float() for name, out in outputs.items()} if self._mixed else outputs
        terms = {f"loss/{name}": term for name, term in self.loss(outputs, batch).items()}
        total = torch.stack(list(terms.values())).sum()
        self.optimizer.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), self.config.trainer.max_grad_norm)
        self.optimizer.step()
        with torch.no_grad():
            if self.average is not self.network:
                self._follow()
            logs = log_policy(outputs, batch)
            entropy = -(logs.exp() * logs).sum(dim=1).mean()
        return terms | {"loss/total": total, "train/policy_entropy": entropy}
