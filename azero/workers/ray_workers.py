"""The same jobs, mapped over a Ray cluster."""

import logging
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from azero.base.errors import AzeroError, InputError
from azero.base.machine import core_count
from azero.net.device import WORKERS_PER_GPU
from azero.workers.workers import Job, T, Workers

_RETRIES = 10


class RayWorkers(Workers):
    """Runs each job as a Ray task. Ray runs the task again elsewhere if its node dies.

    Jobs carry their inputs and return their outputs, so the nodes share no file system. They need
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
        own = {"num_cpus": workers or core_count(), "include_dashboard": False}
        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            if self._owner:
                options: dict[str, Any] = own if address == "local" else {}
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"cannot join the Ray cluster at {address}: {str(error).splitlines()[0]} "
                "Check ray_address, and that `ray start` is running."
            ) from None
        if signal.getsignal(signal.SIGTERM) is not on_terminate:  # Ray's own would just exit
            signal.signal(signal.SIGTERM, on_terminate)
        gpus = 1 / WORKERS_PER_GPU if device.startswith("cuda") else 0
        remote_mps = device == "mps" and address != "local"
        if remote_mps or (gpus and not self._ray.cluster_resources().get("GPU")):
            self.close()
            raise InputError(f"the Ray cluster offers no {device} device. Use device=cpu.")
        self._task = self._ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_RETRIES)(_run)

    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        self._send_user_modules()
        return self._results([self._task.remote(job) for job in jobs])

    def close(self) -> None:
        if self._owner:
            self._ray.shutdown()

    def _results(self, pending: list[Any]) -> Iterator[Any]:
        errors = self._ray.exceptions
        while pending:
            try:
                yield self._ray.get(pending.pop(0))
            except errors.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), AzeroError):
                    raise cause from None
                if isinstance(error, errors.RayTaskError):
                    raise
                raise AzeroError(
                    f"the Ray cluster lost a job for good ({type(error).__name__}). "
                    "Check its nodes, then repeat the command."
                ) from None

    def _send_user_modules(self) -> None:
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if isinstance(file, str) and name != "__main__" and Path(file).parent == Path.cwd():
                self._ray.cloudpickle.register_pickle_by_value(module)


def _run(job: Job[T]) -> T:
    return job()
