"""An arena's ratings as scaling figures: Elo against training compute, and against search."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from pydantic import BaseModel, Field, ValidationError

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.text import decode
from azero.reports import plots
from azero.reports.comparison.groups import group_runs
from azero.reports.files import Chart, Report
from azero.reports.page import colour
from azero.run.sweep_folder import without_seed
from azero.run.tracking import console
from azero.run.tracking.metrics import RunData

NAME = "ratings.csv"
_MAX_BYTES = 10**7


class Rated(BaseModel, allow_inf_nan=False):
    """One row. Most columns are empty for a player that is no network."""

    board: str
    player: str
    elo: float
    error: float = Field(ge=0)
    games: int | None = None
    label: str = ""
    run: str = ""
    iteration: int = 0
    simulations: int | None = Field(default=None, ge=0)
    search: str = ""
    options: str = ""
    parameters: int | None = None
    training_flops: float = Field(default=0, ge=0)
    from_records: bool = False
    anchor: str = ""


@dataclass(frozen=True)
class Line:
    """The players that a line joins, in a list for each seed."""

    name: str
    seeds: list[list[Rated]]

    @property
    def players(self) -> list[Rated]:
        return [rated for seed in self.seeds for rated in seed]


def read_ratings(path: Path) -> list[Rated]:
    """Return the rows, or name the line that cannot be used."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over the limit of 10 MB. Rate fewer players.")
    reader = csv.DictReader(io.StringIO(decode(path.read_bytes())))
    ratings = []
    try:
        for row in reader:
            if cells := {key: cell for key, cell in row.items() if key and cell}:
                ratings.append(Rated.model_validate(cells))
    except (ValidationError, csv.Error) as error:
        raise InputError(
            f"{path}, line {reader.line_num}: {_reason(error)}. "
            "Give the file as `azero arena` wrote it."
        ) from None
    return ratings


def _reason(error: ValidationError | csv.Error) -> str:
    if isinstance(error, csv.Error):
        return clip(str(error))
    return f"the column {error.errors()[0]['loc'][0]} is missing or cannot be read"


K = TypeVar("K")
_HEADER = ("board", "player", "search", "Elo", "std. error", "parameters", "training FLOPs")


def scaling(path: Path) -> Report:
    """Draw what the ratings allow, for each board."""
    ratings = read_ratings(path)
    charts = dict[str, Chart]()
    boards = _by(ratings, lambda rated: rated.board)
    names = _settings_of(ratings)
    for board, on_board in boards.items():
        named = [*_compute_charts(on_board, names), *_simulation_charts(on_board, names)]
        for name, chart in named:
            suffix = "-" + re.sub("[^0-9a-z]", "-", board) if len(boards) > 1 else ""
            charts[name + suffix] = chart
    if not charts:
        raise InputError(
            f"{path} gives no figure. That needs two checkpoints with known compute, or one "
            "network at two numbers of simulations. Run the arena with ladder=true, or with "
            "simulations=[0,8,64]."
        )
    warnings = []
    if not any(name.startswith("compute") for name in charts):
        warnings.append("no figure of compute: that needs several runs, or ladder=true.")
    elif unknown := [r.player for r in ratings if r.run and not r.training_flops]:
        warnings.append(f"the compute of {len(unknown)} players, such as {unknown[0]}, is unknown.")
    if not any(name.startswith("simulations") for name in charts):
        warnings.append("no figure of simulations: that needs an arena with simulations=[0,8,64].")
    values = {"source": path, "header": _HEADER, "rows": [_cells(rated) for rated in ratings]}
    captions = [(name, chart.caption) for name, chart in charts.items()]
    text = console.table(("figure", "shows"), captions, left=2)
    return Report("scaling.html", values, charts, {}, text, warnings)


def _compute_charts(ratings: Sequence[Rated], names: dict[str, str]) -> Iterator[tuple[str, Chart]]:
    """Yield a figure for each number of simulations, with a line for each run or its seeds.

    The first has the most players, and among equals the most simulations.
    """
    counts = _by([r for r in ratings if r.training_flops], lambda rated: rated.simulations or 0)
    order = sorted(counts, key=lambda count: (len(counts[count]), count), reverse=True)
    for count in [count for count in order if len(counts[count]) > 1]:
        lines = _lines(_by(counts[count], _run_and_options).values(), names, by_iteration=False)
        notes = _notes(counts[count], "; ".join(dict.fromkeys(r.search for r in counts[count])))
        caption = f"Elo against training compute, at {count} simulations"
        draw = partial(draw_compute, lines, _baselines(ratings), _elo_label(ratings), notes)
        yield "compute" if count == order[0] else f"compute-{count}", Chart(caption, draw)


def _simulation_charts(ratings: list[Rated], names: dict[str, str]) -> Iterator[tuple[str, Chart]]:
    """Yield one figure, with a line for each checkpoint. Several runs show only their last."""
    networks = sorted((r for r in ratings if r.simulations is not None), key=lambda r: r.iteration)
    checkpoints = _by(networks, lambda rated: (_run_and_options(rated), rated.iteration))
    varied = [rows for rows in checkpoints.values() if len({r.simulations for r in rows}) > 1]
    last = {_run_and_options(players[0]): players for players in varied}
    runs = {players[0].run for players in varied if players[0].run}
    shown = list(last.values()) if len(runs) > 1 else varied
    if shown:
        players = [rated for line in shown for rated in line]
        searching = [r.search for r in players if r.simulations]
        searches = [re.sub(r"^\d+ simulations? of ", "", search) for search in searching]
        notes = _notes(players, "; ".join(dict.fromkeys(searches)))
        lines = _lines(shown, names, by_iteration=len(shown) > len(last))
        draw = partial(draw_simulations, lines, _baselines(ratings), _elo_label(ratings), notes)
        yield "simulations", Chart("Elo against simulations per move", draw)


def _settings_of(ratings: Sequence[Rated]) -> dict[str, str]:
    """Give each run's folder a name, which only the runs share that differ in nothing but the seed.

    Runs that are no longer where they were rated go by their folders' names.
    """
    folders = list(dict.fromkeys(rated.run for rated in ratings if rated.run))
    names = dict(zip(folders, _shortened(folders), strict=True))
    try:
        groups = group_runs([RunData.read(Path(folder)) for folder in folders])
    except InputError:
        return {folder: without_seed(name) or "all" for folder, name in names.items()}
    runs = {run.folder: group for group in groups for run in group.runs}
    return {f: runs[Path(f)].name if len(runs[Path(f)].runs) > 1 else names[f] for f in folders}


def _shortened(folders: Sequence[str]) -> list[str]:
    """Name each folder by what it does not share with the others."""
    paths = [PurePath(folder).parts for folder in folders]
    parents = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = next((i for i, names in enumerate(parents) if len(set(names)) > 1), None)
    shared = min(map(len, paths), default=1) - 1 if shared is None else shared
    return ["/".join(parts[shared:]) for parts in paths]


def _lines(series: Iterable[list[Rated]], names: dict[str, str], by_iteration: bool) -> list[Line]:
    """Make one line of the series that differ only in their run's seed."""
    seeds = defaultdict(list)
    by_size = sorted(series, key=lambda rows: (rows[0].parameters or 0, _run_and_options(rows[0])))
    for curve in by_size:
        first = curve[0]
        words = [names.get(first.run) or _source(first), first.options]
        if by_iteration and first.run:
            words.append(f"iteration {first.iteration}")
        if first.parameters:
            words.append(f"({first.parameters:,} parameters)")
        seeds[" ".join(filter(None, words))].append(curve)
    return [
        Line(name if len(curves) == 1 else f"{name}, {len(curves)} seeds", curves)
        for name, curves in seeds.items()
    ]


def _source(rated: Rated) -> str:
    """Return a network's run, or else its spec without the simulations and what follows them."""
    return rated.run or re.sub(r":\d+(:.*)?$", "", rated.player)


def _run_and_options(rated: Rated) -> tuple[str, str]:
    return _source(rated), rated.options


def _baselines(ratings: Sequence[Rated]) -> list[Rated]:
    return [rated for rated in ratings if rated.simulations is None]


def _elo_label(ratings: Sequence[Rated]) -> str:
    return f"Elo above {ratings[0].anchor or 'the mean of all players'}"


def _notes(players: Sequence[Rated], search: str) -> list[str]:
    searched = f", with {search}" if search else ""
    notes = [f"Board {players[0].board}{searched}. Bars are one standard error."]
    if warmed := dict.fromkeys(_source(rated) for rated in players if rated.from_records):
        notes.append(f"Learned from game records too: {', '.join(warmed)}.")
    return notes


def _cells(rated: Rated) -> list[str]:
    parameters = f"{rated.parameters:,}" if rated.parameters else ""
    flops = f"{rated.training_flops:.2e}" if rated.training_flops else ""
    names = [rated.board, rated.label or rated.player, rated.search]
    return [*names, f"{rated.elo:+z.0f}", f"{rated.error:.0f}", parameters, flops]


def _by(ratings: Iterable[Rated], key: Callable[[Rated], K]) -> dict[K, list[Rated]]:
    groups = defaultdict(list)
    for rated in ratings:
        groups[key(rated)].append(rated)
    return groups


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
        seeds = [np.array(sorted((x_of(r), r.elo, r.error) for r in seed)) for seed in line.seeds]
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
    return np.array([seed[np.round(shares * (len(seed) - 1)).astype(int)] for seed in seeds])


def _about_seeds(lines: Sequence[Line]) -> list[str]:
    several = any(len(line.seeds) > 1 for line in lines)
    return ["A line is the mean of its seeds, and its band their range."] if several else []
