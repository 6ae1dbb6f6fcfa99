"""A pool whose workers leave their networks to an actor for each GPU."""

import hashlib
import pickle
import socket
import tempfile
import weakref
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.net.runtimes import torch_evaluator
from azero.net.runtimes.program import Outputs, Program
from azero.workers import gpu_actor
from azero.workers.gpu_actor import MakeRunner, shared_runner
from azero.workers.parcel import pack, unpack
from azero.workers.pool import Pool
from azero.workers.workers import Job


class GpuPool(Pool):
    """Its workers hold no GPU context, so there may be as many as the cores can run."""

    def __init__(
        self, count: int, devices: Sequence[str], make_runner: MakeRunner = shared_runner
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="azero-")  # only its owner may enter
        self._addresses = [str(Path(self._folder.name, str(n))) for n in range(len(devices))]
        self._devices = devices
        self._actors = [Pool(1, niceness=0) for _ in devices]
        super().__init__(count)
        try:
            for actor, address, device in zip(self._actors, self._addresses, devices, strict=True):
                actor.on_each(partial(gpu_actor.listen, address, device, make_runner))
        except BaseException:
            self.close()
            raise

    def first_job(self, worker: int) -> Job[None]:
        return partial(_use_actors, dict(zip(self._devices, self._addresses, strict=True)), worker)

    def busy_seconds(self) -> float:
        """Return how long a device has worked so far, on average."""
        return float(np.mean([own.submit(gpu_actor.busy_seconds).result() for own in self._actors]))

    def close(self) -> None:
        super().close()
        for actor in self._actors:
            actor.close()
        self._folder.cleanup()


def _use_actors(addresses: dict[str, str], worker: int) -> None:
    """Plain `cuda` deals the workers out over all GPUs."""
    own = list(addresses.values())[worker % len(addresses)]
    for device, address in (addresses | {"cuda": own}).items():
        torch_evaluator.actors[device] = partial(_RemoteNetwork, address)


class _RemoteNetwork:
    """In a worker: one network in the actor, which keeps it for as long as this object lives."""

    def __init__(self, address: str, program: Program) -> None:
        with socket.socket(socket.AF_UNIX) as client:  # the stream keeps it open
            if client.connect_ex(address):
                raise _death()
            self._stream = client.makefile("rwb")
        weakref.finalize(self, self._stream.close)
        digest = hashlib.sha256()
        for weight in program.weights.values():
            digest.update(weight.tobytes())
        self._ask(partial(gpu_actor.open_network, program, digest.digest()))

    def __call__(self, planes: Array) -> Outputs:
        boards = np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
        return self._ask(partial(gpu_actor.run_network, boards))

    def _ask(self, job: Job[Any]) -> Any:
        try:
            pickle.dump(pack(job), self._stream, pickle.HIGHEST_PROTOCOL)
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
