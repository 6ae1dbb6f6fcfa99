"""Lets one thread abandon long work, such as a search, that another thread is doing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Nobody waits for this work any more.

    Like `KeyboardInterrupt` it is no `Exception`, so it passes the handlers that report failures.
    """


@contextmanager
def when(stop: threading.Event) -> Iterator[None]:
    """Within the block, and on this thread only, `check` raises once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def check() -> None:
    """Raises `Cancelled` if this thread's work was abandoned. Cheap enough for an inner loop."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise Cancelled
