"""Evaluators: a batch of states in, logits and values out."""

import contextlib
from typing import Protocol

from azero.base.arrays import Array
from azero.games.game import Game
from azero.inference.evaluator import NetworkEvaluator
from azero.inference.kernels.simd import cpu_has
from azero.net.checkpoint import Checkpoint
from azero.net.settings import CPU_RUNTIMES, NetConfig, Runtime

__all__ = ["Evaluator", "NetworkEvaluator", "fastest_runtime", "load_evaluator"]

_WINOGRAD_CHANNELS = range(24, 129, 8)
"""With fewer, its transforms eat the gain. With more, its weights outgrow the CPU's cache."""
_VNNI = ("avx512vnni", "avxvnni")
"""With these instructions, 8 bits are quicker still."""


class Evaluator(Protocol):
    """What search asks about its leaves. It hides the device, the runtime and the cache."""

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """Return logits, float32[B, actions], and each mover's value, float32[B] in [-1, 1].

        In a game with `rival_returns`, the values are [B, seats], from the mover on.
        """


def fastest_runtime(network: NetConfig, device: str) -> Runtime:
    """Choose by what the machine offers. Timing the choices would make runs unrepeatable."""
    if device == "cpu":
        return "winograd" if winograd_pays(network) and not any(map(cpu_has, _VNNI)) else "int8"
    if device == "mps" or network.target:  # no job checks 16 bits, as each checks int8
        return "torch"
    return "mixed"


def exact_runtime(network: NetConfig | None, device: str) -> Runtime:
    """Choose the quickest runtime that stays in fp32, for players."""
    return "winograd" if network and device == "cpu" and winograd_pays(network) else "onnx"


def winograd_pays(network: NetConfig) -> bool:
    """Tell whether azero's own convolutions beat the libraries' in fp32. They are made for x86."""
    return network.channels in _WINOGRAD_CHANNELS and cpu_has("avx2") and cpu_has("fma")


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
    if device == "cpu" and runtime in CPU_RUNTIMES:
        from azero.inference.onnx.evaluator import OnnxEvaluator
        from azero.inference.onnx.graph import UntraceableError

        with contextlib.suppress(UntraceableError):
            evaluator = OnnxEvaluator(checkpoint, game)
            if runtime == "int8" and typical is not None:
                evaluator.quantize(typical)
            stays_exact = runtime == "int8" and evaluator.runtime != "int8"
            if runtime == "winograd" or (stays_exact and winograd_pays(evaluator.config)):
                evaluator.use_winograd()
            return evaluator
    from azero.inference.gpu.evaluator import TorchEvaluator

    return TorchEvaluator(checkpoint, game, device, mixed=runtime == "mixed")
