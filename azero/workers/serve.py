"""A worker process: run the jobs that the parent sends on stdin, until the parent is gone."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import BinaryIO

from azero.base.errors import OUT_OF_MEMORY, AzeroError, is_out_of_memory


def main() -> None:
    """Serve jobs. What they print goes to stderr, as stdout carries the answers."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.nice(int(sys.argv[1]))
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, jobs), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        while True:
            answers.write(_answer(jobs.get()))
            answers.flush()
    _leave()


def _receive(requests: BinaryIO, jobs: queue.SimpleQueue[bytes]) -> None:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(requests))
    _leave()


def _leave() -> None:
    """End at once, even in the middle of a job, with any engine that was started from here."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _answer(job: bytes) -> bytes:
    try:
        return pickle.dumps((True, pickle.loads(job)()), pickle.HIGHEST_PROTOCOL)
    except AzeroError as error:
        return pickle.dumps((False, error))
    except Exception as error:
        if is_out_of_memory(error):
            return pickle.dumps((False, AzeroError(OUT_OF_MEMORY)))
        return pickle.dumps((False, RuntimeError(f"a job failed:\n{traceback.format_exc()}")))


if __name__ == "__main__":
    main()
