"""Evaluators: a batch of states in, logits and values out."""

import contextlib
from typing import Protocol

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.config import NetConfig, Runtime
from azero.net.runtimes.network_evaluator import NetworkEvaluator

__all__ = ["Evaluator", "NetworkEvaluator", "fastest_runtime", "load_evaluator"]


class Evaluator(Protocol):
    """What search asks about its leaves. It hides the device, the runtime and the cache."""

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """Return logits, float32[B, actions], and each mover's value, float32[B] in [-1, 1]."""


def fastest_runtime(network: NetConfig, device: str) -> Runtime:
    """Choose by what the machine offers. Timing the choices would make runs unrepeatable."""
    if device == "cpu":
        return "int8"
    if device == "mps" or network.target:  # no job checks 16 bits, as each checks int8
        return "torch"
    return "mixed"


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
    if device == "cpu" and runtime in ("onnx", "int8"):
        from azero.net.runtimes.graph import UntraceableError
        from azero.net.runtimes.onnx_evaluator import OnnxEvaluator

        with contextlib.suppress(UntraceableError):
            evaluator = OnnxEvaluator(checkpoint, game)
            if runtime == "int8" and typical is not None:
                evaluator.quantize(typical)
            return evaluator
    from azero.net.runtimes.torch_evaluator import TorchEvaluator

    return TorchEvaluator(checkpoint, game, device, mixed=runtime == "mixed")
