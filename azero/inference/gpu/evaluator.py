"""Run any network with torch, in this process or in a GPU's inference server."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from azero.base.arrays import Array
from azero.games.game import Game
from azero.inference.evaluator import PLAYER_OUTPUTS, NetworkEvaluator, Outputs, Program, Run
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig

if TYPE_CHECKING:
    from torch import nn

servers: dict[str, Callable[[Program], Run]] = {}
"""In a worker: by device, the way to the server that owns it. The worker then needs no torch."""


def start(program: Program, device: str) -> Run:
    """Return what runs a program: the device's server, or else this process."""
    if device in servers:
        return servers[device](program)
    from azero.inference.gpu.runner import TorchRunner

    return TorchRunner(program, device)


class TorchEvaluator(NetworkEvaluator):
    """Evaluates in fp32, or with `mixed` under torch's autocast to 16 bits."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        game: Game,
        device: str,
        mixed: bool,
        further: Sequence[str] = (),
    ) -> None:
        super().__init__(checkpoint, game, device, further)
        self.runtime = "mixed" if mixed else "torch"
        program = Program(
            kind=f"{self.kind} in {self.runtime} with {self.further}",
            build=partial(_build, self.config, game),
            weights=checkpoint.weights,
            outputs=list(dict.fromkeys([*PLAYER_OUTPUTS, *further])),
            mixed=mixed,
            built_in=self.config.is_plain,
        )
        self._run = start(program, device)

    def forward(self, planes: Array) -> Outputs:
        return self._run(planes)


def _build(config: NetConfig, game: Game) -> "nn.Module":
    from azero.net.networks import new_network

    return new_network(config, game, seed=0)
