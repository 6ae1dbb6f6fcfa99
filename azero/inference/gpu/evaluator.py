"""Run any network with torch, in this process or in a GPU's inference server."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.inference.calibration import HELD_OUT, are_close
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
        self._device = device
        self.runtime = "mixed" if mixed else "torch"
        self._run = self._start(mixed)

    def forward(self, planes: Array) -> Outputs:
        return self._run(planes)

    def halve(self, calibration: Array) -> str | None:
        """Go over to 16 bits if they are close to fp32 on these open states, or say why not."""
        if len(calibration) < HELD_OUT:
            return "too few positions are known"
        states = calibration[:HELD_OUT]
        planes = self.game.encode_batch(states, self.config.features)
        exact = self.forward(planes)
        try:
            run = self._start(mixed=True)
            rough = run(planes)
        except (RuntimeError, InputError) as error:  # the same code has just run in fp32
            return clip(str(error).strip().splitlines()[-1], 160)
        if not are_close(rough, exact, self.game, states):
            return "its answers in 16 bits are too far off"
        self._run, self.runtime = run, "mixed"
        return None

    def _start(self, mixed: bool) -> Run:
        program = Program(
            kind=f"{self.kind} {mixed=} with {self.further}",
            build=partial(_build, self.config, self.game),
            weights=self.checkpoint.weights,
            outputs=list(dict.fromkeys([*PLAYER_OUTPUTS, *self.further])),
            mixed=mixed,
            built_in=self.config.is_plain,
        )
        return start(program, self._device)


def _build(config: NetConfig, game: Game) -> "nn.Module":
    from azero.net.networks import new_network

    return new_network(config, game, seed=0)
