"""A worker's side of the server: it sends planes, and waits for the outputs."""

import hashlib
import itertools
import socket
import weakref
from functools import cached_property
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.base.jit import bare_kernel
from azero.inference.evaluator import Outputs, Program, Run
from azero.workers.messages import pack
from azero.workers.server.channel import Channel, place_like
from azero.workers.server.loop import OPEN, RUN


class Link:
    """It lasts as long as the worker, and serves all of its networks."""

    def __init__(self, door: int) -> None:
        self._door = socket.socket(fileno=door)
        self._numbers = itertools.count()
        self._unused: list[int] = []

    def start(self, program: Program) -> Run:
        """Return what runs a program. The server keeps the network for as long as that lives."""
        number = next(self._numbers)
        weights = hashlib.sha256()
        for weight in program.weights.values():
            weights.update(np.ascontiguousarray(weight).data)
        unused = [self._unused.pop() for _ in range(len(self._unused))]
        if not self._ask(OPEN, number, program.kind, weights.digest(), unused):
            self._ask(OPEN, number, pack(program), weights.digest(), [])
        dtype = "f2" if program.mixed else "f4"

        def run(planes: Array) -> Outputs:
            return self._run(number, planes, dtype)

        weakref.finalize(run, self._unused.append, number)
        return run

    @cached_property
    def _channel(self) -> Channel:
        try:
            return Channel.through(self._door)
        except OSError:
            raise death() from None

    def _run(self, number: int, planes: Array, dtype: str) -> Outputs:
        *_, channels_last = place = place_like(planes, dtype)
        shared = self._channel.view(place)
        if planes.dtype == np.float32 and dtype == "f2":
            order = (0, 2, 3, 1) if channels_last else (0, 1, 2, 3)
            singles, halves = planes.transpose(order).ravel(), shared.transpose(order).ravel()
            to_half(singles.view(np.uint32), halves.view(np.uint16))
        else:
            shared[...] = planes
        places = self._ask(RUN, number, place)
        return {name: self._channel.view(place).copy("K") for name, place in places.items()}

    def _ask(self, *request: Any) -> Any:
        try:
            self._channel.send(request)
            result, error = self._channel.receive()
        except (OSError, EOFError):
            raise death() from None
        if error:
            raise error
        return result


def death() -> AzeroError:
    return AzeroError(
        "the process that runs the GPU's networks died. Repeat the command. "
        "If it happens again, workers=1 runs them in the main process, and shows why."
    )


_EXPONENT_GAP = (127 - 15) << 23
_SMALLEST = _EXPONENT_GAP + (1 << 23)
_INFINITE, _NOT_A_NUMBER = 0x7C00, 0x7E00


@bare_kernel
def to_half(singles: Array, halves: Array) -> None:
    """Round the bits of fp32 numbers to those of fp16, many times faster than NumPy does.

    Numbers below fp16's normal range, which ends at 0.00006, become 0.
    """
    for index in range(len(singles)):
        size = np.int32(singles[index] & 0x7FFFFFFF)
        half = np.int32(size - _EXPONENT_GAP + 0xFFF + ((size >> 13) & 1)) >> 13  # ties go to even
        half = min(np.int32(half), np.int32(_INFINITE)) if size >= _SMALLEST else np.int32(0)
        half = np.int32(_NOT_A_NUMBER) if size > 0x7F800000 else half
        halves[index] = half | ((singles[index] >> 16) & 0x8000)
