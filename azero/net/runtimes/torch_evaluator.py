"""Run any network with torch, on any device."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.config import NetConfig
from azero.net.runtimes.network_evaluator import OUTPUTS, NetworkEvaluator, output_names
from azero.net.runtimes.program import Program, Run

if TYPE_CHECKING:
    from torch import nn

actors: dict[str, Callable[[Program], Run]] = {}
"""In a worker: by device, the way to the actor that owns it. The worker then needs no torch."""


def start(program: Program, device: str) -> Run:
    """Return what runs a program: the device's actor, or else this process."""
    if device in actors:
        return actors[device](program)
    from azero.net.runtimes.torch_runner import TorchRunner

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
