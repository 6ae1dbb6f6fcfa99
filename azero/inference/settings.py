"""The settings that say where and in which precision a network runs."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from azero.base.settings import Auto, Follows, NoEffect, Settings, Trait


def _known_device(name: str) -> str:
    kind, _, index = name.partition(":")
    if name not in ("auto", "cpu", "cuda", "mps") and not (kind == "cuda" and index.isdecimal()):
        raise ValueError("it should be auto, cpu, mps, cuda or cuda:N")
    return name


Device = Annotated[str, AfterValidator(_known_device)]
Runtime = Literal["torch", "mixed", "onnx", "int8", "winograd"]
CPU_RUNTIMES: tuple[Runtime, ...] = ("onnx", "int8", "winograd")


class RuntimeSettings(Settings):
    """What self-play runs the network in."""

    evaluator: Annotated[
        Auto[Runtime], Trait.FREE, Follows("the machine", lambda run, games: run.runtime_for(games))
    ] = None
    """What runs the network in self-play: int8, winograd or onnx on a CPU, and mixed or torch on
    any device. auto: the quickest for the device."""


_BESIDE_WINOGRAD = NoEffect(
    "beside trainer.winograd=true", lambda run: run.device == "cpu" and run.trainer.winograd
)


class ComputeSettings(Settings):
    """How the trainer computes."""

    bf16: Annotated[Auto[bool], _BESIDE_WINOGRAD] = None
    """Compute in bf16, if the device has it. On a CPU it pays for large boards and wide networks.
    auto: only beside the mixed evaluator on CUDA."""
    winograd: Annotated[Auto[bool], NoEffect("on a GPU", lambda run: run.device != "cpu")] = None
    """On a CPU, use azero's own 3x3 convolutions, in fp32 and on one thread.
    auto: on x86, for 24 to 128 channels, with at most two threads, and unless bf16 is used."""
