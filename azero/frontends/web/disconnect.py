"""Abandon the work of a request that nobody waits for any more."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from azero.base import cancel

_POLL_SECONDS = 0.05


@contextmanager
def cancel_on_disconnect(connection: socket.socket | None) -> Iterator[None]:
    """Raise `Cancelled` in the block's search once the browser has closed `connection`.

    It does so when the page drops a question, and when its tab is closed or reloaded.
    """
    stop = threading.Event()
    if connection is not None:
        threading.Thread(target=_watch, args=(connection, stop), daemon=True).start()
    try:
        with cancel.when(stop):
            yield
    finally:
        stop.set()  # ends the watch


def _watch(connection: socket.socket, stop: threading.Event) -> None:
    while not stop.wait(_POLL_SECONDS):
        if _is_closed(connection):
            stop.set()


def _is_closed(connection: socket.socket) -> bool:
    try:
        readable, _, _ = select.select([connection], [], [], 0)
        return bool(readable) and not connection.recv(1, socket.MSG_PEEK)
    except (OSError, ValueError):
        return True
