"""The two figures of a scaling study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from azero.run.comparison.rated import Rated
from azero.run.tracking import plots


@dataclass(frozen=True)
class Line:
    """Players that a line joins."""

    name: str
    players: list[Rated]


def draw_compute(
    lines: Sequence[Line], baselines: Sequence[Rated], y_label: str, notes: Sequence[str]
) -> Figure:
    """Draw Elo against training compute, on a logarithmic axis."""
    figure, axes = plots.chart("Training compute (FLOPs, self-play included)", y_label, width=5.5)
    axes.set_xscale("log")
    plots.add_legend(figure, _draw(axes, lines, baselines, lambda rated: rated.training_flops))
    plots.add_note(figure, notes)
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
    plots.add_note(figure, notes)
    return figure


def _draw(
    axes: Axes, lines: Sequence[Line], baselines: Sequence[Rated], x_of: Callable[[Rated], float]
) -> dict[str, Artist]:
    """Draw the lines with their errors, and each baseline as a level. Return the legend."""
    legend: dict[str, Artist] = {}
    for index, line in enumerate(lines):
        x, y, errors = zip(*sorted((x_of(r), r.elo, r.error) for r in line.players), strict=True)
        bars = axes.errorbar(x, y, errors, lw=1.4, elinewidth=0.7, **plots.style(index))
        legend[line.name] = bars.lines[0]
    for rated in baselines:
        axes.axhline(rated.elo, color="#888888", linestyle="--", linewidth=0.8)
        name = axes.text(1.01, rated.elo, rated.label or rated.player, size=8, parse_math=False)
        name.set(transform=axes.get_yaxis_transform(), va="center", color="#555555")
    return legend
