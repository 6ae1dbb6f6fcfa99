"""A GPU's actor: one long-lived process that runs the networks of all the GPU's workers.

A worker walks its trees and sends the planes over a socket. Each connection has a thread here,
so while one batch is on the device, the next ones are already queued.
"""

import contextlib
import pickle
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from azero.base.arrays import Array
from azero.net.runtimes.program import Outputs, Program
from azero.workers.parcel import answer

_SPARE_NETWORKS = 2
"""So many of each kind stay on the device when no worker uses them, to take the next weights."""


class Runner(Protocol):
    """What runs a network on the device. `SharedRunner` is the real one."""

    @property
    def busy_seconds(self) -> float:
        """How long the device has worked, for all of its runners."""

    def load(self, program: Program) -> None:
        """Take the weights of another program of the same kind."""

    def close(self) -> None:
        """Give the device's memory back."""

    def __call__(self, planes: Array) -> Outputs:
        """Run the network. Many threads call this at once."""


MakeRunner = Callable[[Program, str], Runner]


def shared_runner(program: Program, device: str) -> Runner:
    """Return the real Runner. Only the actor's process loads torch for it."""
    from azero.net.runtimes.shared_runner import SharedRunner

    return SharedRunner(program, device)


@dataclass(eq=False)
class _Network:
    kind: str
    digest: bytes
    runner: Runner
    users: int = 0


class GpuActor:
    """Holds each network once, however many workers use it."""

    def __init__(self, device: str, make_runner: MakeRunner) -> None:
        self._device, self._make_runner = device, make_runner
        self._networks: list[_Network] = []
        self._lock = threading.Lock()

    def take(self, program: Program, digest: bytes) -> _Network:
        """Return the network with these weights. A spare one of its kind gets them in place."""
        with self._lock:
            alike = [own for own in self._networks if own.kind == program.kind]
            network = next((own for own in alike if own.digest == digest), None)
            if not network and (network := next((own for own in alike if not own.users), None)):
                network.digest = b""  # in case the weights do not fit
                network.runner.load(program)
            if not network:
                network = _Network(program.kind, digest, self._make_runner(program, self._device))
                self._networks.append(network)
            network.digest, network.users = digest, network.users + 1
            return network

    def release(self, network: _Network) -> None:
        """Note that a worker is done with a network."""
        with self._lock:
            network.users -= 1
            spare = [own for own in self._networks if own.kind == network.kind and not own.users]
            if len(spare) > _SPARE_NETWORKS:
                self._networks.remove(network)
                network.runner.close()

    def busy_seconds(self) -> float:
        """Return how long the device has worked."""
        return self._networks[0].runner.busy_seconds if self._networks else 0.0


_actor: GpuActor
_connection = threading.local()

# The jobs of the actor's process. `listen` and `busy_seconds` come from the pool, the others from
# the workers.


def listen(address: str, device: str, make_runner: MakeRunner) -> None:
    """Make this process a device's actor."""
    global _actor
    _actor, server = GpuActor(device, make_runner), socket.socket(socket.AF_UNIX)
    server.bind(address)
    server.listen(socket.SOMAXCONN)
    threading.Thread(target=_accept, args=(server,), daemon=True).start()


def busy_seconds() -> float:
    """Return how long the device has worked."""
    return _actor.busy_seconds()


def open_network(program: Program, digest: bytes) -> None:
    """Give this connection its network."""
    _connection.network = _actor.take(program, digest)


def run_network(boards: Array) -> Outputs:
    """Run this connection's network on planes that have their channels last."""
    return _connection.network.runner(boards.transpose(0, 3, 1, 2))


def _accept(server: socket.socket) -> None:
    with server:  # after any error, workers are refused and do not wait
        while True:
            threading.Thread(target=_serve, args=(server.accept()[0],), daemon=True).start()


def _serve(client: socket.socket) -> None:
    gone = contextlib.suppress(EOFError, OSError, pickle.UnpicklingError)
    with gone, client, client.makefile("rwb") as stream:
        while True:
            pickle.dump(answer(pickle.load(stream)), stream)
            stream.flush()
    if hasattr(_connection, "network"):
        _actor.release(_connection.network)
