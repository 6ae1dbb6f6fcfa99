"""Fill the HTML templates, and pace the pages that are written again and again."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from importlib import resources
from typing import Any

import jinja2

from azero.run.tracking import wording

NAME = "report.html"
_SHORTEST_PAUSE = 1.0


def render(template: str, **values: Any) -> str:
    """Return one self-contained page. Everything is escaped, unless it is `Markup`."""
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    folder = resources.files("azero.run.tracking") / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (folder / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(clock=wording.clock)
    environment.globals.update(now=time.time)
    return environment


class Pace:
    """Keeps a repeated task to a share of the time, by a pause that grows with the task."""

    def __init__(self, share: float, cost: Callable[[], float] = time.perf_counter) -> None:
        """`cost` is the clock that the task is charged by."""
        self._share, self._cost, self._next = share, cost, 0.0

    @property
    def due(self) -> bool:
        """Whether the pause is over."""
        return time.monotonic() >= self._next

    @contextlib.contextmanager
    def charged(self) -> Iterator[None]:
        """Do the task inside this, to start the next pause."""
        began = self._cost()
        try:
            yield
        finally:
            pause = (self._cost() - began) / self._share
            self._next = time.monotonic() + max(_SHORTEST_PAUSE, pause)
