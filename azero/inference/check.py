"""Hold the runtime that will play against the torch module, before a run relies on it."""

from dataclasses import replace

from azero.base.arrays import Array
from azero.games.game import Game
from azero.inference.calibration import HELD_OUT
from azero.inference.evaluator import Outputs
from azero.inference.gpu.evaluator import TorchEvaluator
from azero.inference.onnx.evaluator import OnnxEvaluator
from azero.inference.onnx.graph import Session, UntraceableError, with_weights
from azero.inference.onnx.live_traces import forget, some_states
from azero.inference.onnx.stored_traces import Sizes, is_stored, read_trace
from azero.inference.onnx.tracing import agree, answers, perturbed_weights
from azero.inference.settings import CPU_RUNTIMES, Runtime
from azero.net.checkpoint import Checkpoint
from azero.net.networks import load_weights, new_network

_GPU_TOLERANCE, _MIXED_TOLERANCE = 1e-3, 0.05


def check(checkpoint: Checkpoint, game: Game, device: str, runtime: Runtime) -> list[str]:
    """Return any warnings. The weights are fresh ones with noise, so each start gets the same."""
    config = checkpoint.network
    network = new_network(config, game, seed=0)
    trial = replace(checkpoint, weights=perturbed_weights(network))
    planes = game.encode_batch(some_states(game, 16), config.features)
    due = answers(load_weights(network, trial.weights), planes, game)
    if device == "cpu" and runtime in CPU_RUNTIMES:
        return _check_onnx(trial, game, runtime) + _check_stored(trial, game, planes, due)
    warnings = []
    if runtime in CPU_RUNTIMES:
        warnings.append(f"selfplay.evaluator={runtime} needs a CPU, so {device} uses torch.")
    evaluator = TorchEvaluator(trial, game, device, runtime == "mixed" and not config.classes)
    tolerance = _GPU_TOLERANCE if evaluator.exact else _MIXED_TOLERANCE
    if not agree(evaluator.forward(planes), due, tolerance):
        warnings.append(
            f"{config.label} answers differently with selfplay.evaluator={evaluator.runtime} on "
            f"{device} than in fp32 on the CPU. Unless it is random in eval mode, "
            "try selfplay.evaluator=torch or device=cpu."
        )
    if runtime == "mixed" and evaluator.exact:  # noqa: SIM102
        if reason := evaluator.halve(some_states(game, HELD_OUT)):
            warnings.append(
                f"{config.label} stayed in fp32 in a trial on {game.board}: {reason}. "
                "selfplay.evaluator=torch hides this warning."
            )
    return warnings


def _check_onnx(trial: Checkpoint, game: Game, runtime: Runtime) -> list[str]:
    """Building the evaluator compares it with the module, and `quantise` compares int8 with it."""
    name = trial.network.label
    if trial.network.classes:
        forget(trial, game)
    try:
        evaluator = OnnxEvaluator(trial, game)
    except UntraceableError as error:
        return [
            f"{name} runs in torch, which is slower, because it cannot be traced on {game.board}: "
            f"{error}. selfplay.evaluator=torch hides this warning."
        ]
    if runtime == "winograd" and (reason := evaluator.use_winograd()):
        return [
            f"{name} runs in ONNX Runtime alone on {game.board}: {reason}. "
            "selfplay.evaluator=int8 may be quicker, and onnx hides this warning."
        ]
    if runtime == "int8" and (reason := evaluator.quantise(some_states(game, 128))):
        return [
            f"{name} stayed in fp32 in a trial on {game.board}: {reason}. "
            "selfplay.evaluator=onnx hides this warning."
        ]
    return []


def _check_stored(trial: Checkpoint, game: Game, planes: Array, due: Outputs) -> list[str]:
    """Worker processes take the built-in network from its file, whatever this one has loaded."""
    config = trial.network
    trace = read_trace(Sizes.of(config, game)) if is_stored(config, game) else None
    if trace is None or agree(Session(with_weights(trace, trial.weights))(planes), due):
        return []
    return [
        "the built-in network in this process differs from its source file, which is what worker "
        "processes play. Restart Python, or put your change in a subclass and name it in "
        "net._target_."
    ]
