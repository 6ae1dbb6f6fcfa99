"""The server's one thread: take the workers' requests, merge them into batches, and answer.

It queues the next batches before it waits for the last ones, so the device need not wait for it.
Requests that arrive during that wait meet in one batch. So batches grow until the device keeps up.
"""

import contextlib
import selectors
import socket
from collections import defaultdict
from typing import Any, NamedTuple

from azero.base.arrays import Array
from azero.inference.evaluator import CELLS_PER_CALL, Pending
from azero.workers.messages import Message, opened, worded
from azero.workers.server.channel import Channel
from azero.workers.server.networks import Network, Networks

OPEN, RUN = range(2)
"""The kinds of request."""


class _Worker:
    """A channel, and the networks that its worker holds, by the worker's own numbers."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.networks: dict[int, Network] = {}

    def reply(self, result: Any = None, error: Exception | None = None) -> None:
        with contextlib.suppress(OSError):  # the next read finds that it has gone
            self.channel.send((result, error))


class _Request(NamedTuple):
    worker: _Worker
    network: Network
    planes: Array


_Batch = list[_Request]


class InferenceServer:
    """Serves whoever comes through its door, until nobody can come any more."""

    def __init__(self, door: socket.socket, networks: Networks) -> None:
        self._door = door
        self._selector = selectors.DefaultSelector()
        self._selector.register(door, selectors.EVENT_READ)
        self.networks = networks
        self.busy_seconds = 0.0
        """How long the device has worked."""

    def serve(self) -> None:
        running: list[tuple[_Batch, Pending]] = []
        try:
            while self._door.fileno() >= 0:
                requests = self._receive(wait=not running)
                launched = [(batch, self._launch(batch)) for batch in _merged(requests)]
                for batch, pending in running:
                    self._answer(batch, pending)
                running = launched
        finally:  # after any error, the workers are refused and do not wait
            self._door.close()
            for key in list(self._selector.get_map().values()):
                if key.data:
                    key.data.channel.close()
            self._selector.close()

    def _receive(self, wait: bool) -> list[_Request]:
        """Return the requests to run a network. Others are answered at once."""
        requests = []
        for key, _ in self._selector.select(None if wait else 0):
            worker = key.data
            if worker is None:
                self._admit()
                continue
            try:
                kind, number, *details = worker.channel.receive()
            except (EOFError, OSError):
                self._dismiss(worker)
                continue
            if kind == RUN:
                planes = worker.channel.view(*details)
                requests.append(_Request(worker, worker.networks[number], planes))
            else:
                self._open(worker, number, *details)
        return requests

    def _admit(self) -> None:
        if channel := Channel.accept(self._door):
            self._selector.register(channel.socket, selectors.EVENT_READ, _Worker(channel))
        else:
            self._door.close()

    def _dismiss(self, worker: _Worker) -> None:
        self._selector.unregister(worker.channel.socket)
        worker.channel.close()
        for network in worker.networks.values():
            self.networks.release(network)

    def _open(
        self,
        worker: _Worker,
        number: int,
        program: str | Message,
        digest: bytes,
        unused: list[int],
    ) -> None:
        """Give a worker a network, by its kind or else as a whole program. Say if that worked."""
        for old in unused:
            self.networks.release(worker.networks.pop(old))
        try:
            if isinstance(program, str):
                network = self.networks.find(program, digest)
            else:
                network = self.networks.add(opened(program), digest)
        except Exception as error:
            worker.reply(error=worded(error))
            return
        if network:
            worker.networks[number] = network
        worker.reply(network is not None)

    def _launch(self, batch: _Batch) -> Pending:
        try:
            return batch[0].network.runner.launch([request.planes for request in batch])
        except Exception as error:
            return _failing(error)

    def _answer(self, batch: _Batch, pending: Pending) -> None:
        try:
            outputs, seconds = pending()
        except Exception as error:
            for request in batch:
                request.worker.reply(error=worded(error))
            return
        self.busy_seconds += seconds
        first = 0
        for request in batch:
            rows = slice(first, first + len(request.planes))
            first = rows.stop
            if request.worker.channel.socket.fileno() >= 0:  # else its worker has gone
                own = {name: output[rows] for name, output in outputs.items()}
                request.worker.reply(request.worker.channel.write(own))


def _merged(requests: list[_Request]) -> list[_Batch]:
    """Join the requests for one network on one board, up to the most that a call may hold."""
    batches: list[_Batch] = []
    filling: dict[object, _Batch] = {}
    cells = defaultdict[object, int](int)
    for request in requests:
        count, channels, height, width = request.planes.shape
        alike = request.network, channels, height, width, request.planes.dtype
        cells[alike] += count * height * width
        if alike not in filling or cells[alike] > CELLS_PER_CALL["cuda"]:
            filling[alike] = []
            cells[alike] = count * height * width
            batches.append(filling[alike])
        filling[alike].append(request)
    return batches


def _failing(error: Exception) -> Pending:
    def fail() -> Any:
        raise error

    return fail
