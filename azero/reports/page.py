"""Fill the HTML templates, lay out their charts, and pace the pages that are written again.

Matplotlib would need over a second for such a page. `charts.html` draws these in milliseconds.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from azero.base.arrays import Array
from azero.run.tracking import wording

_SHORTEST_PAUSE = 1.0


def render(template: str, **values: Any) -> str:
    """Return one self-contained page. Everything is escaped, unless it is `Markup`."""
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    folder = resources.files("azero.reports") / "templates"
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
        self._share = share
        self._cost = cost
        self._next = 0.0

    @property
    def due(self) -> bool:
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


_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#000000", "#6a2c91", "#8c6d31", "#999999"),
    *("#9ac200", "#8b0a1a"),
)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


LEFT, RIGHT, TOP, BOTTOM = 58, 348, 8, 196
"""The plotting area, in a picture of 360 by 236."""
_MOST_POINTS, _MOST_DOTS = 300, 20


@dataclass(frozen=True)
class Curve:
    """A line, and perhaps a band around it."""

    x: Array
    y: Array
    band: tuple[Array, Array] | None = None


@dataclass(frozen=True)
class Line:
    """A curve as a chart shows it. Lines of one name share an entry of the legend."""

    name: str
    colour: str
    curve: Curve


@dataclass(frozen=True)
class Axis:
    """Maps values to places in the picture."""

    label: str
    values: tuple[float, float]
    places: tuple[int, int]
    whole: bool = False
    """Whether only whole numbers get a tick."""

    def place(self, values: Array) -> Array:
        """Return where these values lie."""
        return np.interp(values, self.values, self.places)

    def ticks(self) -> list[tuple[float, str]]:
        """Return the places and the labels of about five round values."""
        low, high = self.values
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        steps = (power * factor for factor in (1, 2, 5, 10))
        step = next(step for step in steps if (high - low) / step <= 6)
        step = max(step, 1) if self.whole else step
        values = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
        labels = [f"{value:z,.8g}" for value in values]
        return list(zip(self.place(values).round(1).tolist(), labels, strict=True))


class LineChart:
    """Lines on one pair of axes. The x axis starts at 0."""

    def __init__(
        self,
        title: str,
        lines: Sequence[Line],
        x_label: str,
        y_label: str,
        y_range: tuple[float, float] | None = None,
    ) -> None:
        """Each of `lines` has at least one point."""
        self.title, self.lines = title, lines
        curves = [line.curve for line in lines]
        heights = np.concatenate([y for curve in curves for y in (curve.y, *(curve.band or ()))])
        low, high = y_range or (float(heights.min()), float(heights.max()))
        margin = max(0.04 * (high - low), 1e-3 * max(abs(low), abs(high))) or 1
        end = max(float(curve.x.max()) for curve in curves) or 1
        self.x = Axis(x_label, (0, end), (LEFT, RIGHT), whole=x_label == "iteration")
        self.y = Axis(y_label, (low - margin, high + margin), (BOTTOM, TOP))

    @property
    def legend(self) -> dict[str, str]:
        """The colours by name. A single name needs none."""
        colours = {line.name: line.colour for line in self.lines}
        return colours if len(colours) > 1 else {}

    def path(self, curve: Curve) -> str:
        """Return the points of a curve's line, as SVG spells them."""
        return _spelled(self._points(curve.x, curve.y))

    def outline(self, curve: Curve) -> str:
        """Return the points around a curve's band."""
        assert curve.band
        lower, upper = (self._points(curve.x, edge) for edge in curve.band)
        return _spelled(lower + upper[::-1])

    def dots(self, curve: Curve) -> list[list[float]]:
        """Return the points to mark, which are none if they would crowd the line."""
        return self._points(curve.x, curve.y) if len(curve.x) <= _MOST_DOTS else []

    def _points(self, x: Array, y: Array) -> list[list[float]]:
        shown = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(int)
        return np.column_stack([self.x.place(x[shown]), self.y.place(y[shown])]).round(1).tolist()


def _spelled(points: list[list[float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)
