"""How well a run fills a machine, and whether a large one's settings learn as well."""

import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from azero.base.machine import core_count
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import span, table
from benchmarks.programs.large_machine import sizes_on
from benchmarks.workbench import Workbench

BUSY_SECONDS = 60
BUSY_RUNS = {
    "connect4": "game=connect4",
    "othello": "game=othello",
    "go": "game=go",
    "go9": "experiment=go9",
}
UNEVEN_RUNS = {
    "default": "",
    "lag_2": "selfplay.lag=2",
    "one_job_each": "selfplay.jobs=64",
    "barrier": "selfplay.jobs=64 selfplay.lag=1",
}
EVALUATIONS = {"connect4": 3_000_000, "go9": 2_000_000}
SEEDS = (0, 1, 2)
MATCH = "games=100 verdict=false seed=1"
SIMULATIONS = 8


def program(command: str, bench: Workbench) -> Any:
    return json.loads(bench.run(f"python -m benchmarks.programs.{command}".strip()))


def busy_texts(figures: Figures) -> dict[str, str]:
    rows = [
        [
            f"`{keys}`",
            f"{figures[name]['busy']:.0%}",
            f"{figures[name]['positions_per_second']:,.0f}",
        ]
        for name, keys in BUSY_RUNS.items()
    ]
    return {"table": table(["run", "cores busy", "positions a second"], rows)}


def uneven_texts(figures: Figures) -> dict[str, str]:
    rows = [
        [str(row["jobs"]), str(row["lag"]), f"{row['waiting']:.1%}"] for row in figures.values()
    ]
    return {"table": table(["`selfplay.jobs`", "`selfplay.lag`", "the workers wait"], rows)}


def trainer_texts(figures: Figures) -> dict[str, str]:
    measured = figures["gomoku15"]
    ratios = [two / one for one, two in zip(measured["one"], measured["two"], strict=True)]
    rates = [f"{statistics.median(measured[count]):,.0f}" for count in ("one", "two")]
    ratio = f"{statistics.median(ratios):.2f} ({span(ratios, '.2f')})"
    rows = [["1", rates[0], "1"], ["2", rates[1], ratio]]
    return {"table": table(["processes", "samples a second", "ratio"], rows)}


def against_two_cores(experiment: str, bench: Workbench) -> dict[str, Any]:
    """Train each seed with both machines' settings. Each large run meets each small one."""
    shared = f"experiment={experiment} budget.evaluations={EVALUATIONS[experiment]}"
    sizes = {"large": sizes_on(16, "cuda", shared), "small": sizes_on(2, "cpu", shared)}
    alone = "device=cpu workers=1 trainer.processes=1 trainer.threads=1"
    unjudged = "gate.enabled=false probe.every=0 summary_games=0"
    commands = [
        f"azero train {shared} {keys} {alone} {unjudged} {seed=} run_dir={experiment}-{name}{seed}"
        for seed in SEEDS
        for name, keys in sizes.items()
    ]
    with ThreadPoolExecutor(core_count()) as threads:
        list(threads.map(partial(bench.run, AZERO_CORES="1"), commands))
    large, small = (
        [f"{experiment}-{name}{seed}:{SIMULATIONS}" for seed in SEEDS] for name in sizes
    )
    board = bench.read(f"{experiment}-large0/summary.json")["openings"][0]["board"]
    against = f"'against=[{','.join(small)}]' 'boards=[{board}]'"
    matches = bench.arena(large, f"{against} {MATCH}")["matches"]
    scores = [[m["score"] for m in matches if m["players"][0] == player] for player in large]
    last = (bench.folder / f"{experiment}-large0/metrics.jsonl").read_text().splitlines()[-1]
    return {"scores": scores, "games": json.loads(last)["selfplay/games_in_progress"]}


def large_texts(figures: Figures) -> dict[str, str]:
    rows = []
    for experiment, evaluations in EVALUATIONS.items():
        measured = figures[experiment]
        by_seed = [statistics.mean(scores) for scores in measured["scores"]]
        score = f"{statistics.mean(by_seed):.2f} ({span(by_seed, '.2f')})"
        rows.append([f"`{experiment}`", f"{evaluations:,}", f"{measured['games']:,}", score])
    return {"table": table(["experiment", "evaluations", "games at the end", "score"], rows)}


BUSY = Benchmark(
    "busy",
    "how busy a run keeps the cores",
    [
        Row(name, partial(program, f"busy {BUSY_SECONDS} {keys}"))
        for name, keys in BUSY_RUNS.items()
    ],
    busy_texts,
)
UNEVEN = Benchmark(
    "uneven",
    "how long 64 simulated workers of uneven speed wait",
    [Row(name, partial(program, f"uneven_workers {keys}")) for name, keys in UNEVEN_RUNS.items()],
    uneven_texts,
)
TRAINERS = Benchmark(
    "trainers",
    "the speed of one and of two trainer processes",
    [Row("gomoku15", partial(program, "trainers experiment=gomoku15"))],
    trainer_texts,
)
LARGE_SETTINGS = Benchmark(
    "large_settings",
    "the settings of 16 cores and a GPU against those of two cores, at equal evaluations",
    [Row(name, partial(against_two_cores, name)) for name in EVALUATIONS],
    large_texts,
)
