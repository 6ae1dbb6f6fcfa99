"""Lay out the charts of the pages that are written while a run trains.

Matplotlib would need over a second for such a page. `charts.html` draws these in milliseconds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array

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
        step = next(power * own for own in (1, 2, 5, 10) if (high - low) / (power * own) <= 6)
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
