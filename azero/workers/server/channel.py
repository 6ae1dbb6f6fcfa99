"""What joins one worker to a server: a socket for short messages, and shared memory for arrays.

Neither has a name. The worker makes both, and hands them over through the server's *door*, a socket
that it has inherited. So no other program can reach them, and nothing is left behind.
"""

import math
import mmap
import os
import socket
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array

_ALIGNMENT = 64


class Place(NamedTuple):
    """Where an array lies in the shared memory."""

    offset: int
    shape: tuple[int, ...]
    dtype: str
    channels_last: bool

    @property
    def end(self) -> int:
        return self.offset + math.prod(self.shape) * np.dtype(self.dtype).itemsize

    @classmethod
    def like(cls, array: Array, dtype: str, offset: int = 0) -> "Place":
        """Keep the array's order in memory, as a copy into another order is far slower."""
        channels_last = array.ndim == 4 and not array.flags.c_contiguous
        return cls(offset, array.shape, dtype, channels_last)


class Channel:
    """One end. The two sides take turns, so an answer may overwrite its request."""

    def __init__(self, messages: int, memory: int) -> None:
        """It takes over both file descriptors."""
        self.messages = Connection(messages)
        self._file = memory
        self._bytes = np.empty(0, np.uint8)

    @classmethod
    def through(cls, door: socket.socket) -> "Channel":
        """Open a channel to the server behind a door."""
        own, other = socket.socketpair()
        channel = cls(own.detach(), os.memfd_create("azero"))
        with other:
            socket.send_fds(door, [b"1"], [other.fileno(), channel._file])
        return channel

    @classmethod
    def accept(cls, door: socket.socket) -> "Channel | None":
        """Take the other end of a new channel. None: nobody can come through any more."""
        files = socket.recv_fds(door, 1, 2)[1]
        return cls(*files) if files else None

    def view(self, place: Place) -> Array:
        """Return the array at a place. The memory grows as needed."""
        end = place.end
        if end > len(self._bytes):
            if end > os.fstat(self._file).st_size:
                os.ftruncate(self._file, 2 * end)
            self._bytes = np.frombuffer(mmap.mmap(self._file, 0), np.uint8)
        numbers = self._bytes[place.offset : end].view(place.dtype)
        if not place.channels_last:
            return numbers.reshape(place.shape)
        count, channels, height, width = place.shape
        return numbers.reshape(count, height, width, channels).transpose(0, 3, 1, 2)

    def write(self, arrays: Mapping[str, Array]) -> dict[str, Place]:
        """Copy arrays in, one after the other, and say where they are."""
        places = {}
        offset = 0
        for name, array in arrays.items():
            place = places[name] = Place.like(array, array.dtype.str, offset)
            self.view(place)[...] = array
            offset = -(-place.end // _ALIGNMENT) * _ALIGNMENT
        return places

    def close(self) -> None:
        self.messages.close()
        os.close(self._file)
