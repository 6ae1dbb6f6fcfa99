"""A worker process: run the tasks that the parent sends on stdin, until the parent is gone."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from typing import BinaryIO

from azero.base.machine import collect_rarely
from azero.workers.messages import Message, answer


def main() -> None:
    """Serve tasks. What they print goes to stderr, as stdout carries the answers."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.nice(int(sys.argv[1]))
    collect_rarely()
    tasks: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, tasks), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        while True:
            pickle.dump(answer(tasks.get()), answers)
            answers.flush()
    _leave()


def _receive(requests: BinaryIO, tasks: queue.SimpleQueue[Message]) -> None:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(requests))
    _leave()


def _leave() -> None:
    """End at once, even in the middle of a task, with any engine that was started from here."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main()
