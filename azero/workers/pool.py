"""A pool of worker processes.

Each worker is a fresh `python -m azero.workers.serve` with pipes of its own. Unlike the standard
pools, that never imports the user's main script again, cannot hang when a worker dies halfway
through an answer, and leaves no orphan when the parent is killed.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from azero.base.errors import AzeroError, InputError
from azero.base.machine import WORKER_INDEX
from azero.workers.workers import Job, T, Workers

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


class Pool(Workers):
    """Hands each job to the next free process. A process starts when it is first needed."""

    def __init__(self, count: int, niceness: int = 10) -> None:
        """Jobs can move to any free core, so by default they give way to the single trainer."""
        self._workers = [_Worker(index, niceness) for index in range(count)]
        self._free: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in reversed(self._workers):
            self._free.put(worker)
        self._threads = ThreadPoolExecutor(count)

    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        return self._threads.map(self._run, [_pack(job) for job in jobs])  # type: ignore[arg-type]

    def submit(self, job: Job[T]) -> Future[T]:
        """Start one job, for a caller that can wait only so long."""
        return self._threads.submit(self._run, _pack(job))  # type: ignore[arg-type]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()

    def _run(self, job: bytes) -> object:
        worker = self._free.get()
        try:
            return worker.run(job)
        finally:
            self._free.put(worker)


def _pack(job: Job[T]) -> bytes:
    try:
        return pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"cannot send a job to the workers: {error}. "
            "Define your classes at the top of a module, or use workers=1."
        ) from None


class _Worker:
    def __init__(self, index: int, niceness: int) -> None:
        self._index, self._niceness, self._stopped = index, niceness, False
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def run(self, job: bytes) -> object:
        process = self._started()
        assert process.stdin and process.stdout
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            succeeded, outcome = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            process.kill()
            raise AzeroError(
                f"a worker process died (status {process.wait()}), perhaps for lack of memory. "
                "Repeat the command, with fewer workers if it happens again."
            ) from None
        if not succeeded:
            raise outcome
        return outcome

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
                path = os.pathsep.join(folder or str(Path.cwd()) for folder in sys.path)
                own = {"PYTHONPATH": path, WORKER_INDEX: str(self._index)}
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "azero.workers.serve", str(self._niceness)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | _ONE_THREAD | own,
                    process_group=0,  # Ctrl-C reaches only the parent, which then stops it
                )
            return self._process
