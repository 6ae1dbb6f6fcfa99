"""The contract of everything that runs jobs, and its simplest form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Self, TypeVar

T = TypeVar("T")
Job = Callable[[], T]
"""A picklable call that carries all its inputs, its seed too, and touches no shared file."""


class Workers(ABC):
    """Runs jobs. Where a job runs never changes its result."""

    @abstractmethod
    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        """Start the jobs, and return their results in order. The caller may work meanwhile."""

    def close(self) -> None:  # noqa: B027
        """Stop at once, with any jobs that still run."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class InProcess(Workers):
    """Runs each job in this process, when its result is asked for."""

    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        return (job() for job in list(jobs))
