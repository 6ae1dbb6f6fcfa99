"""Run any network with torch, in this process or in a GPU's inference server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from azero.base.arrays import Array
from azero.games.game import Game
from azero.inference.evaluator import OUTPUTS, NetworkEvaluator, output_names
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig

if TYPE_CHECKING:
    from torch import nn

_SMALLEST_BATCH = 16
Outputs = dict[str, Array]
Run = Callable[[Array], Outputs]
"""From planes to the network's outputs, by name."""


@dataclass(frozen=True)
class Program:
    """A module to build, and the weights to put in it."""

    kind: str
    """Equal for two programs only if they differ in nothing but their weights."""
    build: Callable[[], "nn.Module"]
    weights: Mapping[str, Array]
    outputs: list[str]
    """Those to return, if the module has them."""
    mixed: bool = False
    """Whether it runs under torch's autocast to 16 bits."""
    built_in: bool = True
    """Whether it is azero's own, and so known to take any layout and always the same path."""


def padded_size(count: int) -> int:
    """Round a batch up to one of an actor's sizes: 16, 24, 32, 48, 64, 96 and so on."""
    power = max(_SMALLEST_BATCH, 1 << (count - 1).bit_length())
    between = 3 * power // 4
    return between if count <= between and between > _SMALLEST_BATCH else power


if TYPE_CHECKING:
    from torch import nn

actors: dict[str, Callable[[Program], Run]] = {}
"""In a worker: by device, the way to the actor that owns it. The worker then needs no torch."""


def start(program: Program, device: str) -> Run:
    """Return what runs a program: the device's actor, or else this process."""
    if device in actors:
        return actors[device](program)
    from azero.inference.gpu.runner import TorchRunner

    return TorchRunner(program, device)


class TorchEvaluator(NetworkEvaluator):
    """Evaluates in fp32, or with `mixed` under torch's autocast to 16 bits."""

    def __init__(self, checkpoint: Checkpoint, game: Game, device: str, mixed: bool) -> None:
        super().__init__(checkpoint, game, device)
        self.runtime = "mixed" if mixed else "torch"
        program = Program(
            kind=f"{self.kind} in {self.runtime}",
            build=partial(_build, self.config, game),
            weights=checkpoint.weights,
            outputs=output_names(OUTPUTS, game),
            mixed=mixed,
            built_in=self.config.target is None,
        )
        self._run = start(program, device)

    def forward(self, planes: Array) -> list[Array]:
        outputs = self._run(planes)
        return [outputs[name] for name in output_names(outputs, self.game)]


def _build(config: NetConfig, game: Game) -> "nn.Module":
    from azero.net.networks import new_network

    return new_network(config, game, seed=0)
