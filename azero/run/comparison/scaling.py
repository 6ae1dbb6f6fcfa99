"""An arena's ratings as scaling figures: Elo against training compute, and against simulations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

from azero.base.errors import InputError
from azero.run.comparison.groups import group_runs
from azero.run.comparison.rated import Rated, read_ratings
from azero.run.comparison.report import Chart, Report
from azero.run.comparison.scaling_charts import Line, draw_compute, draw_simulations
from azero.run.tracking import console
from azero.run.tracking.run_data import RunData
from azero.run.tracking.sweep_folder import without_seed

K = TypeVar("K")
_HEADER = ("board", "player", "search", "Elo", "std. error", "parameters", "training FLOPs")


def scaling(path: Path) -> Report:
    """Draw what the ratings allow, for each board."""
    ratings, charts = read_ratings(path), dict[str, Chart]()
    boards = _by(ratings, lambda rated: rated.board)
    names = _settings_of(ratings)
    for board, own in boards.items():
        for name, chart in [*_compute_charts(own, names), *_simulation_charts(own, names)]:
            charts[f"{name}-{re.sub(r'[^0-9a-z]', '-', board)}" if len(boards) > 1 else name] = (
                chart
            )
    if not charts:
        raise InputError(
            f"{path} rates no two checkpoints of known compute, and no network at two simulation "
            "counts. Run the arena with ladder=true, or with simulations=[0,8,64]."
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


def _simulation_charts(
    ratings: Sequence[Rated], names: dict[str, str]
) -> Iterator[tuple[str, Chart]]:
    """Yield one figure, with a line for each checkpoint. Several runs show only their last."""
    networks = sorted((r for r in ratings if r.simulations is not None), key=lambda r: r.iteration)
    checkpoints = _by(networks, lambda rated: (_run_and_options(rated), rated.iteration))
    varied = [own for own in checkpoints.values() if len({r.simulations for r in own}) > 1]
    last = {_run_and_options(own[0]): own for own in varied}
    shown = list(last.values()) if len({own[0].run for own in varied if own[0].run}) > 1 else varied
    if shown:
        players = [rated for own in shown for rated in own]
        searches = [
            re.sub(r"^\d+ simulations? of ", "", r.search) for r in players if r.simulations
        ]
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
    for own in sorted(series, key=lambda own: (own[0].parameters or 0, _run_and_options(own[0]))):
        first = own[0]
        words = [names.get(first.run) or _source(first), first.options]
        if by_iteration and first.run:
            words.append(f"iteration {first.iteration}")
        if first.parameters:
            words.append(f"({first.parameters:,} parameters)")
        seeds[" ".join(filter(None, words))].append(own)
    return [
        Line(name if len(own) == 1 else f"{name}, {len(own)} seeds", own)
        for name, own in seeds.items()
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
