"""The two figures of a scaling study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from azero.base.arrays import Array
from azero.run.comparison.rated import Rated
from azero.run.tracking import plots
from azero.run.tracking.palette import colour


@dataclass(frozen=True)
class Line:
    """The players that a line joins, in a list for each seed."""

    name: str
    seeds: list[list[Rated]]

    @property
    def players(self) -> list[Rated]:
        """Those of all seeds."""
        return [rated for own in self.seeds for rated in own]


def draw_compute(
    lines: Sequence[Line], baselines: Sequence[Rated], y_label: str, notes: Sequence[str]
) -> Figure:
    """Draw Elo against training compute, on a logarithmic axis."""
    figure, axes = plots.chart("Training compute (FLOPs, self-play included)", y_label, width=5.5)
    flops = [rated.training_flops for line in lines for rated in line.players]
    plots.logarithmic(axes, min(flops), max(flops))
    plots.add_legend(figure, _draw(axes, lines, baselines, lambda rated: rated.training_flops))
    plots.add_note(figure, [*notes, *_about_seeds(lines)])
    return figure


def draw_simulations(
    lines: Sequence[Line], baselines: Sequence[Rated], y_label: str, notes: Sequence[str]
) -> Figure:
    """Draw Elo against simulations. The axis is logarithmic, but has a place for 0."""
    figure, axes = plots.chart("Simulations per move", y_label, width=5.5)
    counts = sorted({rated.simulations or 0 for line in lines for rated in line.players})
    axes.set_xscale("symlog", base=2, linthresh=min(filter(None, counts)), linscale=0.75)
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.xaxis.set_minor_locator(NullLocator())
    plots.add_legend(figure, _draw(axes, lines, baselines, lambda rated: rated.simulations or 0))
    plots.add_note(figure, [*notes, *_about_seeds(lines)])
    return figure


def _draw(
    axes: Axes, lines: Sequence[Line], baselines: Sequence[Rated], x_of: Callable[[Rated], float]
) -> dict[str, Artist]:
    """Draw the lines with their errors, and each baseline as a level. Return the legend."""
    legend: dict[str, Artist] = {}
    for index, line in enumerate(lines):
        seeds = [np.array(sorted((x_of(r), r.elo, r.error) for r in own)) for own in line.seeds]
        x, elo, errors = _stages(seeds).transpose(2, 0, 1)
        bars = np.sqrt((errors**2).mean(axis=0))
        x = x.mean(axis=0)
        drawn = axes.errorbar(
            x, elo.mean(axis=0), bars, lw=1.4, elinewidth=0.7, **plots.style(index)
        )
        legend[line.name] = drawn.lines[0]
        if len(seeds) > 1:
            band = elo.min(axis=0), elo.max(axis=0)
            axes.fill_between(
                x, *band, color=colour(index), alpha=0.15, linewidth=4 * (len(x) == 1)
            )
    for rated in baselines:
        axes.axhline(rated.elo, color="#888888", linestyle="--", linewidth=0.8)
        name = axes.text(1.01, rated.elo, rated.label or rated.player, size=8, parse_math=False)
        name.set(transform=axes.get_yaxis_transform(), va="center", color="#555555")
    return legend


def _stages(seeds: Sequence[Array]) -> Array:
    """Line up rows of x, Elo and error, as [seeds, stages, 3]. Seeds may differ in their rows."""
    shares = np.linspace(1, 0, min(map(len, seeds)))[::-1]
    return np.array([own[np.round(shares * (len(own) - 1)).astype(int)] for own in seeds])


def _about_seeds(lines: Sequence[Line]) -> list[str]:
    several = any(len(line.seeds) > 1 for line in lines)
    return ["A line is the mean of its seeds, and its band their range."] if several else []
