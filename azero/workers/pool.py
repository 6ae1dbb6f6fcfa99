"""A pool of worker processes.

Each worker is a fresh `python -m azero.workers.serve` with pipes of its own. Unlike the standard
pools, that never imports the user's main script again, cannot hang when a worker dies halfway
through an answer, and leaves no orphan when the parent is killed.
"""

import contextlib
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from azero.base.errors import AzeroError
from azero.base.machine import WORKER_INDEX
from azero.workers.messages import Message, pack, unpack
from azero.workers.workers import Launch, T, Task, Workers, map_ahead

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
_KILLED = -9
"""The status after SIGKILL, which is how Linux ends a process when memory runs out."""


class Pool(Workers):
    """Hands each task to the next free process. A process starts when it is first needed."""

    def __init__(self, count: int, niceness: int = 10, files: Sequence[int] = ()) -> None:
        """Tasks can move to any free core, so by default they give way to the trainer.

        Each process inherits the `files`, under the same descriptors.
        """
        self._workers = [
            _Worker(index, niceness, files, self.first_task(index)) for index in range(count)
        ]
        self._free: queue.PriorityQueue[tuple[float, int]] = queue.PriorityQueue()
        """By the time since which each is free. So a chain of tasks is not tied to a slow one."""
        for index in range(count):
            self._free.put((math.inf, index))
        self._threads = ThreadPoolExecutor(count)
        self._warming: list[Future[Any]] = []

    def first_task(self, worker: int) -> Task[None] | None:
        """Return what a worker must do before any other task."""
        return None

    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T]:
        return map_ahead(self.submit, tasks, len(self._workers))

    def submit(self, task: Task[T]) -> Future[T]:
        """Start one task, for a caller that can wait only so long."""
        return self._threads.submit(self._run, pack(task))

    def launcher(self, function: Callable[..., T]) -> Launch[T]:
        message = pack(function)
        return lambda *args: self._threads.submit(self._run, replace(message, arguments=args))

    def on_each(self, task: Task[object]) -> None:
        message = pack(task)
        self._warming += [self._threads.submit(worker.run, message) for worker in self._workers]

    def wait_until_warm(self) -> None:
        while self._warming:
            self._warming.pop(0).result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()

    def _run(self, message: Message) -> Any:
        _, index = self._free.get()
        try:
            return self._workers[index].run(message)
        finally:
            self._free.put((time.monotonic(), index))


class _Worker:
    def __init__(
        self, index: int, niceness: int, files: Sequence[int], first_task: Task[None] | None
    ) -> None:
        self._files = files
        self._index = index
        self._niceness = niceness
        self._stopped = False
        self._due = [pack(first_task)] if first_task else []
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._busy = threading.Lock(), threading.Lock()

    def run(self, message: Message) -> Any:
        process = self._started()
        assert process.stdin and process.stdout
        try:
            with self._busy:
                messages = [*self._due, message]
                self._due = []
                for next_message in messages:
                    pickle.dump(next_message, process.stdin, pickle.HIGHEST_PROTOCOL)
                    process.stdin.flush()
                    answered = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout=2)  # for its own status
            process.kill()
            raise _death(process.wait()) from None
        return unpack(answered)

    def stop(self) -> None:
        with self._lock:
            self._stopped, process = True, self._process
        if process is None:
            return
        with contextlib.suppress(OSError):
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # with any engine that it started
        process.kill()
        with contextlib.suppress(OSError), process:  # closes the pipes and waits
            pass

    def _started(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise AzeroError("the workers were stopped.")
            if self._process is None:
                # A worker may start before any class of the user's was looked for.
                folders = [folder or str(Path.cwd()) for folder in [*sys.path, ""]]
                path = os.pathsep.join(folders)
                variables = {"PYTHONPATH": path, WORKER_INDEX: str(self._index)}
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "azero.workers.serve", str(self._niceness)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    pass_fds=self._files,
                    env=os.environ | _ONE_THREAD | variables,
                    # In a group of its own, Ctrl-C reaches only the parent, which then stops it.
                    process_group=0,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows
                )
            return self._process


def _death(status: int) -> AzeroError:
    died = f"a worker process died (status {status})"
    if status == _KILLED:
        return AzeroError(
            f"{died}, perhaps for lack of memory. "
            "Repeat the command, with fewer workers if it happens again."
        )
    return AzeroError(
        f"{died}: it was stopped, or code in it crashed or ended the process. Repeat the command. "
        "If it happens again, PYTHONFAULTHANDLER=1 in the environment shows where it crashes."
    )
