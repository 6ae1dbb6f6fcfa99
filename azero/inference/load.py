"""The one door to the runtimes. Each is imported only where it is used, as they load slowly."""

import contextlib
import copy
import importlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.game import Game
from azero.inference.calibration import own_positions
from azero.inference.evaluator import NetworkEvaluator, Program, Run, input_cells
from azero.inference.kernels.simd import cpu_has
from azero.inference.settings import CPU_RUNTIMES, ComputeSettings, Runtime
from azero.inference.threads import ThreadedEvaluator
from azero.net.checkpoint import VALUE_SCALE, Checkpoint
from azero.net.settings import NetConfig

if TYPE_CHECKING:
    import onnx
    import torch
    from torch import nn

    from azero.inference.gpu.graphs import Graphed, Tensors
    from azero.inference.gpu.runner import BatchRunner

Calibration = Callable[[], Array]
"""Gives open states like those that the network will be asked about."""

_WINOGRAD_CHANNELS = range(24, 129, 8)
"""With fewer, its transforms eat the gain. With more, its weights outgrow the CPU's cache."""
_VNNI = ("avx512vnni", "avxvnni")
"""With these instructions, 8 bits are quicker still."""
_TINY_BOARD = 9
"""On so few cells, each job's move to int8 takes longer than it saves."""


def fastest_runtime(network: NetConfig, device: str, games: Sequence[Game]) -> Runtime:
    """Choose by what the machine offers. Timing the choices would make runs unrepeatable."""
    if device != "cpu":
        return "torch" if device == "mps" else "mixed"
    cells = max(map(input_cells, games))
    if games[0].has_items or (cells == 1 and games[0].flat_head):  # it has no convolution
        return "onnx"
    if cells <= _TINY_BOARD or (_winograd_pays(network) and not any(map(cpu_has, _VNNI))):
        return exact_runtime(network, device)
    return "int8"


def exact_runtime(network: NetConfig | None, device: str) -> Runtime:
    """Choose the quickest runtime that stays in fp32."""
    return "winograd" if network and device == "cpu" and _winograd_pays(network) else "onnx"


def _winograd_pays(network: NetConfig) -> bool:
    """Tell whether azero's own convolutions beat the libraries' in fp32. They are made for x86."""
    return network.channels in _WINOGRAD_CHANNELS and cpu_has("avx2") and cpu_has("fma")


def load_evaluator(
    checkpoint: Checkpoint,
    game: Game,
    device: str,
    runtime: Runtime | None = None,
    calibration: Calibration | None = None,
    further: Sequence[str] = (),
) -> NetworkEvaluator:
    """Return an evaluator in `runtime`, or in the quickest exact one where that does not apply.

    One that `is_checked` needs a `calibration`. `further` names outputs beyond every player's.
    """
    runtime = runtime or exact_runtime(checkpoint.about.network, device)
    checked = is_checked(runtime, checkpoint.network)
    states = calibration() if calibration and checked else None
    if device == "cpu" and runtime in CPU_RUNTIMES:
        from azero.inference.onnx.evaluator import OnnxEvaluator
        from azero.inference.onnx.graph import UntraceableError

        with contextlib.suppress(UntraceableError):
            evaluator = OnnxEvaluator(checkpoint, game, further)
            if states is not None:
                evaluator.quantise(states)
            stays_exact = runtime == "int8" and evaluator.exact
            if runtime == "winograd" or (stays_exact and _winograd_pays(evaluator.config)):
                evaluator.use_winograd()
            return evaluator
    from azero.inference.gpu.evaluator import TorchEvaluator

    in_torch = TorchEvaluator(checkpoint, game, device, runtime == "mixed" and not checked, further)
    if runtime == "mixed" and states is not None:
        in_torch.halve(states)
    return in_torch


def is_checked(runtime: Runtime | None, network: NetConfig) -> bool:
    """Tell whether a runtime is used only once it has agreed with fp32 on these very weights."""
    return runtime == "int8" or (runtime == "mixed" and bool(network.classes))


def int8_pays(network: NetConfig, device: str, game: Game) -> bool:
    return fastest_runtime(network, device, [game]) == "int8"


def load_for_play(
    checkpoint: Checkpoint,
    game: Game,
    device: str,
    further: Sequence[str],
    *,
    quantise: bool,
    threads: int,
    forced_moves: bool,
) -> NetworkEvaluator:
    """Return a player's evaluator. With no self-play at hand, its own games calibrate 8 bits."""
    load = partial(load_evaluator, checkpoint, game, device, further=further)
    require_cpu(device, quantise, threads)
    if quantise:
        states = own_positions(load("onnx"), game, forced_moves)
        load = partial(load, "int8", lambda: states)
    return ThreadedEvaluator([load() for _ in range(threads)]) if threads > 1 else load()


def require_cpu(device: str, quantise: bool, threads: int) -> None:
    if device != "cpu" and (quantise or threads > 1):
        raise InputError(
            f"search.quantise and search.threads need a CPU, and the network runs on {device}. "
            "Add device=cpu, or leave them out."
        )


def load_program(
    program: Program, shape: tuple[int, ...], game: Game, device: str, runtime: Runtime
) -> tuple[Run, Runtime]:
    """Return what runs another module on planes of this `shape`, and the runtime that it is in.

    That is torch if the module cannot be traced, and exact in place of int8.
    """
    if device == "cpu" and runtime in CPU_RUNTIMES:
        from azero.inference.onnx.graph import UntraceableError
        from azero.inference.onnx.programs import exact_run

        with contextlib.suppress(UntraceableError):
            return exact_run(program, shape, game, winograd=runtime == "winograd")
    from azero.inference.gpu.evaluator import start

    mixed = runtime == "mixed" and program.built_in
    return start(replace(program, mixed=mixed), device), "mixed" if mixed else "torch"


def quantise_program(program: Program, planes: Array, game: Game) -> Run | None:
    """Return what runs a module in int8, if its policy and value stay close on these planes."""
    from azero.inference.onnx.programs import int8_run

    return int8_run(program, planes, game)


def use_server(device: str, start: Callable[[Program], Run]) -> None:
    """In a worker: from now on, leave a device's programs to its inference server."""
    from azero.inference.gpu.evaluator import servers

    servers[device] = start


def batch_runner(program: Program, device: str) -> "BatchRunner":
    """In an inference server: return what runs a program's merged batches."""
    from azero.inference.gpu.runner import BatchRunner

    return BatchRunner(program, device)


def as_cuda_graphs(function: "Callable[[Tensors], Tensors]", device: "torch.device") -> "Graphed":
    """Return what replays a function's kernels. `Graphed` says what the function must promise."""
    from azero.inference.gpu.graphs import Graphed

    return Graphed(function, device)


def prepare_runtime(network: NetConfig, game: Game, device: str) -> None:
    """Import and trace now what `load_evaluator` will need, without loading torch."""
    if device == "cpu":
        from azero.inference.onnx.stored_traces import Sizes, is_stored, stored_trace

        importlib.import_module("azero.inference.onnx.evaluator")
        if is_stored(network, game):
            stored_trace(Sizes.of(network, game))


def check_runtime(checkpoint: Checkpoint, game: Game, device: str, runtime: Runtime) -> list[str]:
    """Return a warning wherever self-play will not run the checkpoint's module as it should."""
    from azero.inference.check import check

    return check(checkpoint, game, device, runtime)


def exported(checkpoint: Checkpoint, game: Game) -> "onnx.ModelProto":
    from azero.inference.onnx.evaluator import fp32_session
    from azero.inference.onnx.graph import UntraceableError, scale_outputs

    try:
        model = copy.deepcopy(fp32_session(checkpoint, game).model)
    except UntraceableError as error:
        raise InputError(
            f"{checkpoint.network.label} cannot be exported: {error}. "
            "Use operations that ONNX has, and no branches on the input."
        ) from None
    if not (game.has_final_count or game.other_values):  # a count that only helped it to learn
        del model.graph.output[2:]
    if checkpoint.network.learn_scale:
        scale_outputs(model, ("value", "others"), checkpoint.scale(VALUE_SCALE))
    return model


def trains_with_winograd(network: NetConfig, wanted: bool | None, threads: int, bf16: bool) -> bool:
    """Tell whether a CPU should train with azero's own convolutions."""
    if wanted is None:  # with more threads, torch is quicker
        return _winograd_pays(network) and threads <= 2 and not bf16
    return wanted


def speed_up_training(module: "nn.Module", plain_loss: bool, spare_core: bool) -> None:
    """Have a module train with those. The built-in tower then needs no torch between its layers."""
    from azero.inference.kernels.tower import fuse
    from azero.inference.kernels.training import use_winograd
    from azero.inference.kernels.winograd import suits
    from azero.net.resnet import ResidualNet

    use_winograd(module)
    if plain_loss and type(module) is ResidualNet and suits(tuple(module.stem.weight.shape)):
        fuse(module, spare_core)


def trains_in_bf16(settings: ComputeSettings, device: str, runtime: Runtime | None) -> bool:
    """Tell whether to train in bf16. Without the hardware for it, that is slower than fp32."""
    import torch

    if device.startswith("cuda"):
        wanted = runtime == "mixed" if settings.bf16 is None else settings.bf16
        return wanted and torch.cuda.is_bf16_supported(including_emulation=False)
    if device != "cpu" or not settings.bf16 or settings.winograd:
        return False
    can_tell = hasattr(torch.cpu, "get_capabilities")  # an older torch cannot
    return can_tell and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
