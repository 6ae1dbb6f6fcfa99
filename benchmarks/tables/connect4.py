"""Connect Four: mistakes in solved positions against training time, beside mctx + pgx."""

import json
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from azero.reports import plots
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import MCTX, PONS
from benchmarks.markdown import table
from benchmarks.tables.curves import train_in_stages
from benchmarks.workbench import Workbench

MINUTES = 4
SIMULATIONS = 32
DEEP_SIMULATIONS = 600
SHARES = (0.125, 0.25, 0.5, 0.75)
NO_FORCED_MOVES = "search.forced_moves=false"
NO_HINTS = f"net.features=false {NO_FORCED_MOVES}"
PLAIN = "recipe=alphazero"
LABELS = {
    "default": "azero",
    "no_hints": "azero without hints",
    "mctx": "AlphaZero on mctx + pgx",
    "muzero": "MuZero",
    "plain_32": "plain recipe, trained with 32 simulations",
    "plain": "plain recipe, trained with 8",
}
CITED = [
    ["AlphaZero.jl, on an RTX 2070", "15 to 30 hours", "600", "2.1%"],
    ["its redesign, on an RTX 3080", "about 6 minutes", "", "2.1%"],
]
"""From the plot in AlphaZero.jl's tutorial, and from its issue 217."""


def stages_of(bench: Workbench, name: str, settings: str) -> list[tuple[float, str]]:
    given = f"experiment=connect4 budget.minutes={MINUTES} {settings}".strip()
    return list(train_in_stages(bench, name, given, SHARES))


def curve(name: str, training: str, searching: str, bench: Workbench) -> list[dict[str, float]]:
    """Train, and judge each stage with the aids that it trained with."""
    points = []
    for minutes, player in stages_of(bench, name, training):
        rate = bench.mistake_rate(f"{player}:{SIMULATIONS}", PONS, searching)
        points.append({"minutes": minutes, "mistakes": rate})
    return points


def curve_row(name: str, training: str = "", searching: str = "") -> Row:
    return Row(name, partial(curve, name, training, searching), [PONS])


def deep_search(bench: Workbench) -> float:
    """Judge the default run with as many simulations as AlphaZero.jl had."""
    _, best = stages_of(bench, "default", "")[-1]
    return bench.mistake_rate(f"{best}:{DEEP_SIMULATIONS}", PONS)


def rival_curve(bench: Workbench) -> list[dict[str, float]]:
    shares = ",".join(map(str, SHARES))
    program = "python -m benchmarks.programs.mctx_alphazero"
    return json.loads(bench.run(f"{program} {MINUTES} {shares} {PONS.name}"))


def texts(figures: Figures) -> dict[str, str]:
    last = {name: f"{figures[name][-1]['mistakes']:.1%}" for name in LABELS}
    time = f"{MINUTES} minutes"
    rows = [[label, time, str(SIMULATIONS), last[name]] for name, label in LABELS.items()]
    rows.append(["azero", time, str(DEEP_SIMULATIONS), f"{figures['deep_search']:.1%}"])
    header = ["program", "training", "simulations in the test", "mistakes"]
    headlines = {name: last[name] for name in ("default", "no_hints", "mctx")}
    return {"table": table(header, rows + CITED)} | headlines


def draw(figures: Figures) -> Figure:
    figure, axes = plots.chart("Minutes of training", "Mistakes in solved positions", width=6.5)
    legend = {}
    for index, (name, label) in enumerate(LABELS.items()):
        minutes = [point["minutes"] for point in figures[name]]
        mistakes = [point["mistakes"] for point in figures[name]]
        (legend[label],) = axes.plot(minutes, mistakes, **plots.style(index))
    axes.set_yscale("log")
    axes.set_yticks([0.02, 0.03, 0.05, 0.1, 0.2])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_xlim(left=0)
    plots.add_legend(figure, legend)
    plots.add_note(figure, [f"Connect Four, with {SIMULATIONS} simulations. Lower is better."])
    return figure


CONNECT4 = Benchmark(
    "connect4",
    "mistakes in Connect Four against training time, beside mctx + pgx",
    [
        curve_row("default"),
        curve_row("no_hints", NO_HINTS, NO_FORCED_MOVES),
        Row("mctx", rival_curve, [PONS, MCTX]),
        curve_row("muzero", "learner=muzero"),
        curve_row("plain_32", f"{PLAIN} search.simulations=32", PLAIN),
        curve_row("plain", PLAIN, PLAIN),
        Row("deep_search", deep_search, [PONS]),
    ],
    texts,
    {"connect4": draw},
)
