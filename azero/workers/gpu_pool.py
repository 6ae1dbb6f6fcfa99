"""A pool whose workers leave their networks to an inference server on each GPU."""

import logging
import os
import socket
import threading
from collections.abc import Sequence
from functools import partial

from azero.base.errors import AzeroError
from azero.inference.device import fault_of
from azero.inference.load import batch_runner, use_server
from azero.workers.pool import Pool
from azero.workers.server.channel import socket_pair
from azero.workers.server.link import Link, death
from azero.workers.server.loop import InferenceServer
from azero.workers.server.networks import MakeRunner, Networks
from azero.workers.workers import Task

servers: list[InferenceServer] = []
"""In a server's process: the one that runs there."""


class GpuPool(Pool):
    """Its workers hold no GPU context, so there may be as many as the cores can run."""

    def __init__(
        self, count: int, devices: Sequence[str], make_runner: MakeRunner = batch_runner
    ) -> None:
        """This process is known to work on the first of the `devices`."""
        self._servers = [_ServerProcess(device, make_runner) for device in devices]
        self._usable: list[_ServerProcess | _ServerThread] = []
        try:
            for server in self._servers:
                if not (fault := server.fault()):
                    self._usable.append(server)
                elif server is self._servers[0]:  # in exclusive mode, it takes only one process
                    self._usable.append(_ServerThread(server.device, make_runner))
                else:
                    logging.getLogger(__name__).warning("warning: %s It is left out.", fault)
        except BaseException:
            self._close_servers()
            raise
        super().__init__(count, files=[server.door.fileno() for server in self._usable])

    def first_task(self, worker: int) -> Task[None]:
        """The workers are dealt out over the GPUs."""
        server = self._usable[worker % len(self._usable)]
        return partial(_link_to, server.door.fileno(), ["cuda", server.device])

    def server_ids(self) -> list[int]:
        """Return the ids of the servers' processes."""
        own = [server for server in self._usable if isinstance(server, _ServerProcess)]
        return [server.process.submit(os.getpid).result() for server in own]

    def device_seconds(self) -> float:
        return sum(server.busy_seconds() for server in self._usable) / len(self._usable)

    def close(self) -> None:
        super().close()
        self._close_servers()

    def _close_servers(self) -> None:
        for server in {*self._servers, *self._usable}:
            server.close()


def _link_to(door: int, devices: Sequence[str]) -> None:
    link = Link(door)
    for device in devices:
        use_server(device, link.start)


class _ServerProcess:
    def __init__(self, device: str, make_runner: MakeRunner) -> None:
        self.device = device
        self.door, self._inside = socket_pair()
        self.process = Pool(1, niceness=0, files=[self._inside.fileno()])
        self._started = self.process.submit(
            partial(_start, self._inside.fileno(), device, make_runner)
        )

    def fault(self) -> str | None:
        """Wait until it serves, or else say why the device does not work."""
        fault = self._started.result()
        self._inside.close()
        if fault:
            self.process.close()
        return fault

    def busy_seconds(self) -> float:
        try:
            return self.process.submit(_busy_seconds).result()
        except AzeroError:
            raise death() from None

    def close(self) -> None:
        self.process.close()
        self._inside.close()
        self.door.close()


def _start(door: int, device: str, make_runner: MakeRunner) -> str | None:
    if fault := fault_of(device):
        return fault
    servers.append(InferenceServer(socket.socket(fileno=door), Networks(device, make_runner)))
    threading.Thread(target=servers[0].serve, daemon=True).start()
    return None


def _busy_seconds() -> float:
    return servers[0].busy_seconds


class _ServerThread:
    """A server in this process. It is slower, as it shares Python's lock with the trainer."""

    def __init__(self, device: str, make_runner: MakeRunner) -> None:
        self.device = device
        self.door, inside = socket_pair()
        self._server = InferenceServer(inside, Networks(device, make_runner))
        threading.Thread(target=self._server.serve, daemon=True).start()

    def busy_seconds(self) -> float:
        return self._server.busy_seconds

    def close(self) -> None:
        self.door.close()
