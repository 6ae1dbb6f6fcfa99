"""The trainer's optimizer, its learning rate and its precision."""

from typing import Any

import torch
from torch import nn

from azero.base.errors import InputError
from azero.base.plugins import instantiate
from azero.learners.alphazero.muon import Muon
from azero.learners.alphazero.settings import AlphaZeroSettings, OptimizerConfig
from azero.learners.schedule import rate_factor, scheduled
from azero.net.runtimes.evaluator import winograd_pays


def make_optimizer(
    config: OptimizerConfig, weights: list[nn.Parameter], device: str
) -> torch.optim.Optimizer | Muon:
    """Return the optimizer that the settings name."""
    offered: dict[str, Any] = {"lr": config.lr, "weight_decay": config.weight_decay}
    if config.target is None:
        built_in = Muon if config.name == "muon" else torch.optim.AdamW
        return built_in(weights, **offered, fused=device != "mps")
    optimizer = instantiate(config.target, weights, keywords=config.arguments, offered=offered)
    if not isinstance(optimizer, torch.optim.Optimizer):
        raise InputError(f"{config.target} is no optimizer. Derive it from torch.optim.Optimizer.")
    return optimizer


def learning_rate(config: AlphaZeroSettings, progress: float) -> float:
    """Return the learning rate at `progress` of the budget."""
    if config.schedule.lr:
        return scheduled(config.schedule.lr, progress)
    return config.optimizer.lr * rate_factor(progress, config.trainer.decay_from)


def wants_winograd(config: AlphaZeroSettings) -> bool:
    """Tell whether to train with azero's own convolutions. With more threads, torch is quicker."""
    if config.device != "cpu":
        return False
    if config.trainer.winograd is not None:
        return config.trainer.winograd
    return winograd_pays(config.net) and (config.trainer.threads or 1) <= 2 and not in_bf16(config)


def in_bf16(config: AlphaZeroSettings) -> bool:
    """Tell whether to train in bf16."""
    kind, bf16 = torch.device(config.device).type, config.trainer.bf16
    if bf16 is None:
        bf16 = kind == "cuda" and config.selfplay.evaluator == "mixed"
    return bf16 and has_bf16(kind) and not (kind == "cpu" and config.trainer.winograd)


def has_bf16(device_kind: str) -> bool:
    """Tell whether the hardware computes in bf16. Emulating it is slower than fp32."""
    if device_kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device_kind != "cpu" or not hasattr(torch.cpu, "get_capabilities"):
        return False  # an older torch cannot tell
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
