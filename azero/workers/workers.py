"""The contract of everything that runs tasks, and its simplest form."""

import itertools
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self, TypeVar

from azero.base.plugins import naming_own_code

T = TypeVar("T")
Task = Callable[[], T]
"""A picklable call that carries all its inputs, its seed too, and touches no shared file."""
Launch = Callable[..., Future[T]]
"""Starts a function as a task, with arguments that are numbers, arrays and azero's own classes."""

_AHEAD_PER_WORKER = 8


class Workers(AbstractContextManager["Workers"]):
    """Runs tasks. Where a task runs never changes its result."""

    work_beside = True
    """Whether tasks run while the caller does something else."""

    @abstractmethod
    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T]:
        """Start the tasks, and return their results in order.

        The caller may work meanwhile, but must not change the tasks' inputs. All tasks of a list
        are started. A lazy iterable is read only a few tasks per worker ahead of the results.
        """

    @abstractmethod
    def launcher(self, function: Callable[..., T]) -> Launch[T]:
        """Take a function as it is now, to be started many times and from any thread."""

    def device_seconds(self) -> float | None:
        """Return how long a GPU has worked for the tasks so far, if that is known."""
        return None

    def on_each(self, task: Task[object]) -> None:
        """Start a warm-up task once in every other process that runs tasks."""

    def wait_until_warm(self) -> None:
        """Wait for the tasks of `on_each`, and raise the first of their errors."""

    def close(self) -> None:
        """Stop at once, with any tasks that still run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Deferred(Future[T]):
    def __init__(self, task: Task[T]) -> None:
        super().__init__()
        self._task = task

    def result(self, timeout: float | None = None) -> T:
        if not self.done():
            with naming_own_code():
                self.set_result(self._task())
        return super().result()


class InProcess(Workers):
    """Runs each task in this process, when its result is asked for."""

    work_beside = False

    def launcher(self, function: Callable[..., T]) -> Launch[T]:
        return lambda *arguments: _Deferred(partial(function, *arguments))

    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T]:
        for task in tasks:
            with naming_own_code():
                result = task()
            yield result


def after(earlier: Future[Any], start: Callable[[Any], Future[T]]) -> Future[T]:
    """Start a task as soon as an earlier one has a result, unless it is cancelled until then."""
    later = Future[T]()

    def finish(done: Future[T]) -> None:
        try:
            later.set_result(done.result())
        except Exception as error:
            later.set_exception(error)

    def begin(done: Future[Any]) -> None:
        if later.set_running_or_notify_cancel():
            try:
                start(done.result()).add_done_callback(finish)
            except Exception as error:
                later.set_exception(error)

    earlier.add_done_callback(begin)
    return later


def map_ahead(
    submit: Callable[[Task[T]], Future[T]], tasks: Iterable[Task[T]], workers: int
) -> Iterator[T]:
    """Do `Workers.map` for so many `workers`, which take their tasks through `submit`."""
    ahead = len(tasks) if isinstance(tasks, Sized) else _AHEAD_PER_WORKER * workers
    futures = map(submit, tasks)
    return _results(deque(itertools.islice(futures, ahead)), futures)


def _results(started: deque[Future[T]], later: Iterator[Future[T]]) -> Iterator[T]:
    try:
        while started:
            yield started.popleft().result()
            started.extend(itertools.islice(later, 1))
    finally:
        for future in started:
            future.cancel()
