"""Evaluators: a batch of states in, logits and values out."""

import time
from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.config import NetConfig, Runtime

_CELLS_PER_CALL = {"cpu": 2**13, "cuda": 2**20, "mps": 2**18}
"""Larger batches are split: this bounds memory, and on a CPU keeps activations in its cache."""


class Evaluator(Protocol):
    """What search asks about its leaves. It hides the device, the runtime and the cache."""

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """Return logits, float32[B, actions], and each mover's value, float32[B] in [-1, 1]."""


class NetworkEvaluator(ABC):
    """Encodes states for a checkpoint's network, and keeps count of its work."""

    runtime: Runtime
    """What really runs."""

    def __init__(self, checkpoint: Checkpoint, game: Game, device_kind: str) -> None:
        assert checkpoint.about.network
        self.checkpoint, self.config, self.game = checkpoint, checkpoint.about.network, game
        self.evaluations = self.nanoseconds = 0
        self._chunk = _CELLS_PER_CALL[device_kind] // game.board.cells

    @abstractmethod
    def forward(self, planes: Array) -> tuple[Array, Array]:
        """Return the network's logits and values."""

    def __call__(self, states: Array) -> tuple[Array, Array]:
        logits = np.empty((len(states), self.game.actions), np.float32)
        values = np.empty(len(states), np.float32)
        for start in range(0, len(states), self._chunk):
            rows = slice(start, start + self._chunk)
            planes = self.game.encode_batch(states[rows], self.config.features)
            began = time.perf_counter_ns()
            logits[rows], values[rows] = self.forward(planes)
            self.nanoseconds += time.perf_counter_ns() - began
        self.evaluations += len(states)
        if not np.isfinite(logits.sum() + values.sum()):
            logits, values = np.nan_to_num(logits), np.nan_to_num(values)
        return logits, values.clip(-1, 1)


def fastest_runtime(network: NetConfig, device: str) -> Runtime:
    """Choose by what the machine offers. Timing the choices would make runs unrepeatable."""
    if network.target is not None or device == "mps":
        return "torch"
    return "int8" if device == "cpu" else "mixed"


def load_evaluator(
    checkpoint: Checkpoint,
    game: Game,
    device: str,
    runtime: Runtime = "onnx",
    typical: Array | None = None,
) -> NetworkEvaluator:
    """Return an evaluator in `runtime`, or in fp32 where that does not apply.

    int8 needs some `typical` open states. Each runtime is imported only where it is used.
    """
    assert checkpoint.about.network
    if runtime in ("torch", "mixed") or device != "cpu" or checkpoint.about.network.target:
        from azero.net.torch_evaluator import TorchEvaluator

        return TorchEvaluator(checkpoint, game, device, mixed=runtime == "mixed")
    from azero.net.onnx_evaluator import OnnxEvaluator

    evaluator = OnnxEvaluator(checkpoint, game)
    if runtime == "int8" and typical is not None:
        evaluator.quantize(typical)
    return evaluator
