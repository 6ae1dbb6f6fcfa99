"""The networks on a server's device. Each is there once, however many workers use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from azero.base.arrays import Array
from azero.inference.evaluator import Pending, Program

_SPARE_NETWORKS = 4
"""So many of each kind stay on the device when no worker uses them, to take the next weights."""


class Runner(Protocol):
    """What runs a network on the device. `BatchRunner` is the real one."""

    def load(self, program: Program) -> None:
        """Take the weights of another program of the same kind."""

    def launch(self, parts: Sequence[Array]) -> Pending:
        """Queue several arrays of planes as one batch. They may be overwritten afterwards."""


MakeRunner = Callable[[Program, str], Runner]


@dataclass(eq=False)
class Network:
    kind: str
    digest: bytes
    """Of its weights."""
    runner: Runner
    users: int = 1


class Networks:
    """New weights go into a spare network of their kind, whose graphs then stay valid."""

    def __init__(self, device: str, make_runner: MakeRunner) -> None:
        self._device = device
        self._make_runner = make_runner
        self.all: list[Network] = []

    def find(self, kind: str, digest: bytes) -> Network | None:
        """Take the network that has these weights, if there is one."""
        for network in self.all:
            if (network.kind, network.digest) == (kind, digest):
                network.users += 1
                return network
        return None

    def add(self, program: Program, digest: bytes) -> Network:
        """Take a network with a program's weights."""
        if network := self.find(program.kind, digest):
            return network
        if spares := self._spares(program.kind):
            self.all.remove(spares[0])  # in case the weights do not fit
            runner = spares[0].runner
            runner.load(program)
        else:
            runner = self._make_runner(program, self._device)
        self.all.append(Network(program.kind, digest, runner))
        return self.all[-1]

    def release(self, network: Network) -> None:
        network.users -= 1
        if len(spares := self._spares(network.kind)) > _SPARE_NETWORKS:
            self.all.remove(spares[0])

    def _spares(self, kind: str) -> list[Network]:
        """Return them with the oldest weights first."""
        return [network for network in self.all if network.kind == kind and not network.users]
