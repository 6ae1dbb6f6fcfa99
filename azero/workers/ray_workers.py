"""The same tasks, mapped over a Ray cluster, whose machines get the user's Python files."""

import functools
import importlib
import logging
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from azero.base.errors import AzeroError, InputError
from azero.base.machine import RAY_TASK, core_count
from azero.inference.device import WORKERS_PER_GPU
from azero.workers.messages import Message, answer, pack, unpack
from azero.workers.workers import Launch, T, Task, Workers, map_ahead

Sources = tuple[tuple[str, bytes], ...]
"""Python files, each with its path from the folder that it is imported from."""

_installed: list[tempfile.TemporaryDirectory[str]] = []


def own_sources(sent: Sources) -> Sources:
    """Read the modules in the working folder and beside the script, and the packages in use.

    Those already `sent` stay as they were, so that an edit does not reach a run halfway.
    """
    in_use = {name.partition(".")[0] for name in list(sys.modules)} - {"azero"}
    script = Path(getattr(sys.modules["__main__"], "__file__", None) or "notebook").absolute()
    folders = {Path.cwd(), script.parent}
    sources = dict(sent)
    for folder in (Path(entry).absolute() for entry in [*sys.path, "."]):
        if folder not in folders:
            continue
        packages = [path for path in folder.iterdir() if path.name in in_use and _is_loaded(path)]
        files = [*folder.glob("*.py"), *(file for path in packages for file in path.rglob("*.py"))]
        for file in filter(Path.is_file, files):
            sources.setdefault(file.relative_to(folder).as_posix(), file.read_bytes())
    return tuple(sorted(sources.items()))


def _is_loaded(package: Path) -> bool:
    """Tell a package from a folder that only shares a library's name, as `wandb/` does."""
    places = getattr(sys.modules.get(package.name), "__path__", [])
    return package in [Path(place).absolute() for place in places]


@functools.lru_cache(maxsize=1)
def install_sources(sources: Sources) -> None:
    """Make the files importable in this process, in place of those that it was sent before."""
    while _installed:
        _uninstall(_installed.pop())
    folder = tempfile.TemporaryDirectory(prefix="azero-")
    for name, content in sources:
        path = Path(folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    _installed.append(folder)
    sys.path.insert(0, folder.name)  # before any older copy that this machine has
    importlib.invalidate_caches()


def _uninstall(folder: tempfile.TemporaryDirectory[str]) -> None:
    sys.path.remove(folder.name)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder.name):
            del sys.modules[name]
    folder.cleanup()


_RETRIES = 10


class RayWorkers(Workers):
    """Hands each task to Ray, which runs it again elsewhere if its node dies.

    Tasks carry their inputs and return their outputs, so the nodes share no file system. They need
    the same azero installed. Modules from the working folder, such as the user's game, are sent.
    """

    def __init__(self, address: str | None, workers: int | None, device: str) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError(
                'cluster=ray needs the ray extra. In a clone of azero: pip install ".[ray]"'
            ) from None
        self._ray: Any = ray
        self._owner = not ray.is_initialized()
        address = address or os.environ.get("RAY_ADDRESS") or "local"
        if self._owner:
            self._join(address, workers)
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(1)
        self._places = 0
        self._sources: Sources = ()
        self._stored_sources = ray.put(self._sources)
        self._gpus = 1 / WORKERS_PER_GPU if device.startswith("cuda") else 0
        remote_mps = device == "mps" and address != "local"
        if remote_mps or (self._gpus and not self._ray.cluster_resources().get("GPU")):
            self.close()
            raise InputError(f"the Ray cluster offers no {device} device. Use device=cpu.")
        # Without max_calls=0, Ray starts a new process for each task that asks for a GPU.
        options = {"num_cpus": 1, "num_gpus": self._gpus, "max_retries": _RETRIES, "max_calls": 0}
        self._remote = self._ray.remote(**options)(_run)

    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T]:
        self._catch_up()
        return map_ahead(self._submit, tasks, self._places)

    def launcher(self, function: Callable[..., T]) -> Launch[T]:
        self._catch_up()
        message = pack(function)
        return lambda *args: self._threads.submit(self._call, replace(message, arguments=args))

    def on_each(self, task: Task[object]) -> None:
        """Ray chooses the processes, so one may get the task twice and another not at all."""
        list(self.map([task] * self._count_places()))

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        if self._owner:
            self._ray.shutdown()

    def _join(self, address: str, workers: int | None) -> None:
        local = {"num_cpus": workers or core_count(), "include_dashboard": False}
        options = local if address == "local" else {}
        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"cannot join the Ray cluster at {address}: {str(error).splitlines()[0]} "
                "Check ray_address, and that `ray start` is running."
            ) from None
        if signal.getsignal(signal.SIGTERM) is not on_terminate:  # Ray's own would just exit
            signal.signal(signal.SIGTERM, on_terminate)

    def _catch_up(self) -> None:
        """Heed any modules that were imported, and any nodes that have joined."""
        if (sources := own_sources(self._sources)) != self._sources:
            self._sources = sources
            self._stored_sources = self._ray.put(sources)
        if (places := self._count_places()) > self._places:
            self._threads = ThreadPoolExecutor(2 * places)
            self._places = places

    def _count_places(self) -> int:
        """Count the tasks that the cluster can run at once."""
        resources = self._ray.cluster_resources()
        places = resources.get("CPU", 0)
        if self._gpus:
            places = min(places, resources.get("GPU", 0) / self._gpus)
        return max(1, int(places))

    def _submit(self, task: Task[T]) -> Future[T]:
        return self._threads.submit(self._call, pack(task))

    def _call(self, message: Message) -> Any:
        """Run one task to its end. The number of threads limits the copies of the weights."""
        pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        running = self._remote.remote(self._stored_sources, pickled)
        while not self._ray.wait([running], timeout=0.2)[0]:
            if self._closed.is_set():
                self._ray.cancel(running, force=True)
                raise AzeroError("the workers were stopped.")
        try:
            return unpack(self._ray.get(running))
        except self._ray.exceptions.RayTaskError:
            raise
        except self._ray.exceptions.RayError as error:
            raise AzeroError(
                f"the Ray cluster lost a job for good ({type(error).__name__}). "
                "Check its nodes, then repeat the command."
            ) from error


def _run(sources: Sources, message: bytes) -> bytes:
    os.environ[RAY_TASK] = "1"
    install_sources(sources)
    return answer(pickle.loads(message))
