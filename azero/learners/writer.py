"""Write a run's files beside its work."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


class Writer:
    """Does each write at once. After `start`, a thread does them, in the same order."""

    def __init__(self) -> None:
        self._thread: ThreadPoolExecutor | None = None
        self._last = Future[None]()
        self._last.set_result(None)

    def start(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    def write(self, action: Callable[[], None]) -> Future[None]:
        """Write or delete files. Once an action has failed, all later ones fail with it, undone."""
        earlier = self._last

        def act() -> None:
            earlier.result()
            action()

        if self._thread:
            self._last = self._thread.submit(act)
        else:
            action()
        return self._last

    def stop(self) -> None:
        """Let the thread finish. An error of its shows only in the futures."""
        if self._thread:
            self._thread.shutdown()
            self._thread = None
