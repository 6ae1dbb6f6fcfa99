"""What joins one worker to a server: a socket for short messages, and shared memory for arrays.

Neither has a name. The worker makes both, and hands them over through the server's *door*, a socket
that it has inherited. So no other program can reach them, and nothing is left behind.
"""

import math
import mmap
import os
import pickle
import socket
from collections.abc import Mapping
from typing import Any

import numpy as np

from azero.base.arrays import Array

_ALIGNMENT = 64
_LONGEST_MESSAGE = 2**12
"""A longer one, such as a network, goes through the shared memory, and only its length is sent."""

Place = tuple[int, tuple[int, ...], str, bool]
"""Where an array lies in the shared memory: its offset, shape and dtype, and whether it has its
channels last. It keeps its order, as a copy into another is far slower."""


def place_like(array: Array, dtype: str, offset: int = 0) -> Place:
    return offset, array.shape, dtype, array.ndim == 4 and not array.flags.c_contiguous


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """Return two ends that pass whole messages, and that notice when the other one is gone."""
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


class Channel:
    """One end. The two sides take turns, so an answer may overwrite its request."""

    def __init__(self, messages: int, memory: int) -> None:
        """It takes over both file descriptors."""
        self.socket = socket.socket(fileno=messages)
        self._file = memory
        self._memory: mmap.mmap | bytes = b""

    @classmethod
    def through(cls, door: "socket.socket") -> "Channel":
        """Open a channel to the server behind a door."""
        own, other = socket_pair()
        channel = cls(own.detach(), os.memfd_create("azero"))
        with other:
            socket.send_fds(door, [b"1"], [other.fileno(), channel._file])
        return channel

    @classmethod
    def accept(cls, door: "socket.socket") -> "Channel | None":
        """Take the other end of a new channel. None: nobody can come through any more."""
        files = socket.recv_fds(door, 1, 2)[1]
        return cls(*files) if files else None

    def send(self, message: tuple[Any, ...]) -> None:
        pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if len(pickled) > _LONGEST_MESSAGE:
            self._bytes(len(pickled))[:] = np.frombuffer(pickled, np.uint8)
            pickled = pickle.dumps(len(pickled))
        self.socket.send(pickled)

    def receive(self) -> tuple[Any, ...]:
        """Wait for a message. Raise EOFError if the other side has gone."""
        message = pickle.loads(self.socket.recv(_LONGEST_MESSAGE))
        return pickle.loads(self._bytes(message).data) if isinstance(message, int) else message

    def view(self, place: Place) -> Array:
        """Return the array at a place. The memory grows as needed."""
        offset, shape, dtype, channels_last = place
        end = offset + math.prod(shape) * np.dtype(dtype).itemsize
        if end > len(self._memory):
            if end > os.fstat(self._file).st_size:
                os.ftruncate(self._file, 2 * end)
            self._memory = mmap.mmap(self._file, 0)
        if not channels_last:
            return np.ndarray(shape, dtype, self._memory, offset)
        count, channels, height, width = shape
        boards = np.ndarray((count, height, width, channels), dtype, self._memory, offset)
        return boards.transpose(0, 3, 1, 2)

    def write(self, arrays: Mapping[str, Array]) -> dict[str, Place]:
        """Copy arrays in, one after the other, and say where they are."""
        places = {}
        offset = 0
        for name, array in arrays.items():
            places[name] = place_like(array, array.dtype.char, offset)
            self.view(places[name])[...] = array
            offset += array.nbytes + -array.nbytes % _ALIGNMENT
        return places

    def close(self) -> None:
        self.socket.close()
        os.close(self._file)

    def _bytes(self, count: int) -> Array:
        return self.view((0, (count,), "B", False))
