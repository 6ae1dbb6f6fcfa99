"""A GPU's inference server, and a pool whose workers leave their networks to it.

A worker walks its trees and sends the planes over a socket. Each connection has a thread here,
so while one batch is on the device, the next ones are already queued.
"""

import contextlib
import hashlib
import pickle
import socket
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.inference.evaluator import Outputs, Program
from azero.inference.gpu import evaluator
from azero.workers.messages import answer, pack, unpack
from azero.workers.pool import Pool
from azero.workers.workers import Task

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
    """Return the real Runner. Only the server's process loads torch for it."""
    from azero.inference.gpu.runner import SharedRunner

    return SharedRunner(program, device)


@dataclass(eq=False)
class _Network:
    kind: str
    digest: bytes
    runner: Runner
    users: int = 0


class InferenceServer:
    """Holds each network once, however many workers use it."""

    def __init__(self, device: str, make_runner: MakeRunner) -> None:
        self._device, self._make_runner = device, make_runner
        self._networks: list[_Network] = []
        self._lock = threading.Lock()

    def take(self, program: Program, digest: bytes) -> _Network:
        """Return the network with these weights. A spare one of its kind gets them in place."""
        with self._lock:
            alike = [other for other in self._networks if other.kind == program.kind]
            network = next((other for other in alike if other.digest == digest), None)
            spare = next((other for other in alike if not other.users), None)
            if not network and (network := spare):
                network.digest = b""  # in case the weights do not fit
                network.runner.load(program)
            if not network:
                network = _Network(program.kind, digest, self._make_runner(program, self._device))
                self._networks.append(network)
            network.digest = digest
            network.users = network.users + 1
            return network

    def release(self, network: _Network) -> None:
        with self._lock:
            network.users -= 1
            alike = [other for other in self._networks if other.kind == network.kind]
            spare = [other for other in alike if not other.users]
            if len(spare) > _SPARE_NETWORKS:
                self._networks.remove(network)
                network.runner.close()

    def busy_seconds(self) -> float:
        """Return how long the device has worked."""
        return self._networks[0].runner.busy_seconds if self._networks else 0.0


_server: InferenceServer
_connection = threading.local()

# The tasks of the server's process. `listen` and `busy_seconds` come from the pool, the others from
# the workers.


def listen(address: str, device: str, make_runner: MakeRunner) -> None:
    global _server
    _server = InferenceServer(device, make_runner)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(socket.SOMAXCONN)
    threading.Thread(target=_accept, args=(listener,), daemon=True).start()


def busy_seconds() -> float:
    """Return how long the device has worked."""
    return _server.busy_seconds()


def open_network(program: Program, digest: bytes) -> None:
    """Give this connection its network."""
    _connection.network = _server.take(program, digest)


def run_network(boards: Array) -> Outputs:
    """Run this connection's network on planes that have their channels last."""
    return _connection.network.runner(boards.transpose(0, 3, 1, 2))


def _accept(listener: socket.socket) -> None:
    with listener:  # after any error, workers are refused and do not wait
        while True:
            threading.Thread(target=_serve, args=(listener.accept()[0],), daemon=True).start()


def _serve(client: socket.socket) -> None:
    gone = contextlib.suppress(EOFError, OSError, pickle.UnpicklingError)
    with gone, client, client.makefile("rwb") as stream:
        while True:
            pickle.dump(answer(pickle.load(stream)), stream)
            stream.flush()
    if hasattr(_connection, "network"):
        _server.release(_connection.network)


class GpuPool(Pool):
    """Its workers hold no GPU context, so there may be as many as the cores can run."""

    def __init__(
        self, count: int, devices: Sequence[str], make_runner: MakeRunner = shared_runner
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="azero-")  # only its owner may enter
        self._addresses = [str(Path(self._folder.name, str(n))) for n in range(len(devices))]
        self._devices = devices
        self._servers = [Pool(1, niceness=0) for _ in devices]
        super().__init__(count)
        try:
            places = zip(self._addresses, devices, strict=True)
            for server, (address, device) in zip(self._servers, places, strict=True):
                server.submit(partial(listen, address, device, make_runner)).result()
        except BaseException:
            self.close()
            raise

    def first_task(self, worker: int) -> Task[None]:
        return partial(_use_servers, dict(zip(self._devices, self._addresses, strict=True)), worker)

    def busy_seconds(self) -> float:
        """Return how long a device has worked so far, on average."""
        return float(np.mean([server.submit(busy_seconds).result() for server in self._servers]))

    def close(self) -> None:
        super().close()
        for server in self._servers:
            server.close()
        self._folder.cleanup()


def _use_servers(addresses: dict[str, str], worker: int) -> None:
    """Plain `cuda` deals the workers out over all GPUs."""
    nearest = list(addresses.values())[worker % len(addresses)]
    for device, address in (addresses | {"cuda": nearest}).items():
        evaluator.servers[device] = partial(_RemoteNetwork, address)


class _RemoteNetwork:
    """In a worker: one network in the server, which keeps it for as long as this object lives."""

    def __init__(self, address: str, program: Program) -> None:
        with socket.socket(socket.AF_UNIX) as client:  # the stream keeps it open
            if client.connect_ex(address):
                raise _death()
            self._stream = client.makefile("rwb")
        weakref.finalize(self, self._stream.close)
        digest = hashlib.sha256()
        for weight in program.weights.values():
            digest.update(weight.tobytes())
        self._ask(partial(open_network, program, digest.digest()))

    def __call__(self, planes: Array) -> Outputs:
        boards = np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
        return self._ask(partial(run_network, boards))

    def _ask(self, task: Task[Any]) -> Any:
        try:
            pickle.dump(pack(task), self._stream, pickle.HIGHEST_PROTOCOL)
            self._stream.flush()
            answered = pickle.load(self._stream)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise _death() from None
        return unpack(answered)


def _death() -> AzeroError:
    return AzeroError(
        "the process that runs the GPU's networks died. Repeat the command. "
        "If it happens again, workers=1 runs them in the main process, and shows why."
    )
