"""The contract of everything that runs jobs, and its simplest form."""

import itertools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from typing import Self, TypeVar

from azero.base.plugins import naming_own_code

T = TypeVar("T")
Job = Callable[[], T]
"""A picklable call that carries all its inputs, its seed too, and touches no shared file."""

_AHEAD_PER_WORKER = 8


class Workers(ABC):
    """Runs jobs. Where a job runs never changes its result."""

    @abstractmethod
    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        """Start the jobs, and return their results in order.

        The caller may work meanwhile, but must not change the jobs' inputs. All jobs of a list
        are started. A lazy iterable is read only a few jobs per worker ahead of the results.
        """

    def on_each(self, job: Job[object]) -> None:  # noqa: B027
        """Run a warm-up job once in every other process that runs jobs, and wait."""

    def close(self) -> None:  # noqa: B027
        """Stop at once, with any jobs that still run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class InProcess(Workers):
    """Runs each job in this process, when its result is asked for."""

    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        for job in jobs:
            with naming_own_code():
                result = job()
            yield result


def map_ahead(
    submit: Callable[[Job[T]], Future[T]], jobs: Iterable[Job[T]], workers: int
) -> Iterator[T]:
    """Do `Workers.map` for so many `workers`, which take their jobs through `submit`."""
    ahead = len(jobs) if isinstance(jobs, Sized) else _AHEAD_PER_WORKER * workers
    futures = map(submit, jobs)
    return _results(deque(itertools.islice(futures, ahead)), futures)


def _results(started: deque[Future[T]], later: Iterator[Future[T]]) -> Iterator[T]:
    try:
        while started:
            yield started.popleft().result()
            started.extend(itertools.islice(later, 1))
    finally:
        for future in started:
            future.cancel()
