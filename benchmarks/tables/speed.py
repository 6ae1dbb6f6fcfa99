"""The speed of self-play: beside mctx + pgx, and with a user's game, network or rule.

The contestants take turns, so that a slow minute of the machine hits them all.
"""

import os
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import MCTX, TASKSET
from benchmarks.markdown import span, table
from benchmarks.workbench import Workbench

TURNS = 3
SECONDS = 3
LIKE_MCTX = (
    "experiment=connect4 search.simulations=32 search.candidates=7 selfplay.games=256 "
    "selfplay.jobs=2 selfplay.moves=4"
)
PLAIN = "search.cache=false search.forced_moves=false selfplay.evaluator=onnx"
SELFPLAY_LABELS = {
    "mctx": "mctx + pgx",
    "plain": "azero in fp32, without cache or forced moves",
    "default": "azero",
    "two_cores": "azero on two cores",
}

_OURS = "benchmarks.programs.plugins"
_HEX = "'boards=[7x7]' selfplay.jobs=1"
_TOWER = "game=connect4 net.blocks=3 selfplay.jobs=1"
_DEEP = "game=connect4 search.simulations=200 selfplay.jobs=1 selfplay.moves=1"
CONTESTS = {
    "game": {
        "Hex in plain Python": f"{_HEX} game=hex.Hex",
        "the same, compiled": f"{_HEX} game=fast_hex.FastHex",
    },
    "network": {
        "the built-in network": _TOWER,
        "a user's tower": f"{_TOWER} net={_OURS}.Tower",
        "the same, in torch": f"{_TOWER} net={_OURS}.Tower selfplay.evaluator=torch",
    },
    "rule": {
        "the built-in PUCT": f"{_DEEP} search=puct",
        "a user's rule as a kernel": f"{_DEEP} search={_OURS}.KernelRule",
        "the same, in Python": f"{_DEEP} search={_OURS}.PythonRule",
        "`power_mean`, a backup as a kernel": f"{_DEEP} search=ideas.power_mean.PowerMean",
    },
}


def _pinned(cores: int) -> str:
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    return f"taskset --cpu-list {','.join(map(str, chosen))}"


def time_azero(bench: Workbench, settings: str, cores: int = 1) -> dict[str, Any]:
    """Return the rates of `azero bench`, with one worker on each of so many cores."""
    keys = f"device=cpu workers={cores} seconds={SECONDS} out=bench.json"
    bench.run(f"{_pinned(cores)} azero bench {settings} {keys}")
    result = bench.read("bench.json")
    return {
        "moves": result["moves_per_second"],
        "simulations": result["simulations_per_second"],
        "tree_share": result["time_share"]["tree"],
        "runtime": result["evaluator"],
    }


def time_mctx(bench: Workbench) -> dict[str, Any]:
    command = f"{_pinned(1)} python -m benchmarks.programs.mctx_selfplay {SECONDS}"
    return {"moves": float(bench.run(command, JAX_PLATFORMS="cpu"))}


def in_turns(contestants: Mapping[str, Callable[[], Any]]) -> dict[str, list[Any]]:
    results: dict[str, list[Any]] = {name: [] for name in contestants}
    for _ in range(TURNS):
        for name, timer in contestants.items():
            results[name].append(timer())
    return results


def beside_mctx(bench: Workbench) -> dict[str, list[Any]]:
    return in_turns(
        {
            "mctx": partial(time_mctx, bench),
            "plain": partial(time_azero, bench, f"{LIKE_MCTX} {PLAIN}"),
            "default": partial(time_azero, bench, LIKE_MCTX),
            "two_cores": partial(time_azero, bench, LIKE_MCTX, cores=2),
        }
    )


def selfplay_texts(figures: Figures) -> dict[str, str]:
    turns = figures["turns"]
    rates = {name: [turn["moves"] for turn in turns[name]] for name in SELFPLAY_LABELS}
    rows = []
    for name, label in SELFPLAY_LABELS.items():
        ratios = [ours / theirs for ours, theirs in zip(rates[name], rates["mctx"], strict=True)]
        ratio = (
            f"{statistics.median(ratios):.1f} ({span(ratios, '.1f')})" if name != "mctx" else "1"
        )
        rows.append([label, f"{statistics.median(rates[name]):,.0f}", ratio])
    return {
        "table": table(["program", "moves a second", "ratio"], rows),
        "runtime": f"`{turns['default'][0]['runtime']}`",
    }


def contest(name: str, bench: Workbench) -> dict[str, list[Any]]:
    entries = CONTESTS[name].items()
    return in_turns({label: partial(time_azero, bench, settings) for label, settings in entries})


def _simulations(turns: Sequence[Mapping[str, float]]) -> float:
    return statistics.median(turn["simulations"] for turn in turns)


def _tree_microseconds(turns: Sequence[Mapping[str, float]]) -> float:
    return statistics.median(1e6 * turn["tree_share"] / turn["simulations"] for turn in turns)


def plugin_texts(figures: Figures) -> dict[str, str]:
    rows = []
    for name in CONTESTS:
        for label, turns in figures[name].items():
            rows.append([label, f"{_simulations(turns):,.0f}", f"{_tree_microseconds(turns):.1f}"])
    built_in, _, python, _ = figures["rule"].values()
    return {
        "table": table(["part", "simulations a second", "µs of each in the tree"], rows),
        "python_tree": f"{_tree_microseconds(python) / _tree_microseconds(built_in):.0f}",
        "python_selfplay": f"{_simulations(built_in) / _simulations(python):.0f}",
    }


SELFPLAY = Benchmark(
    "selfplay",
    "the speed of self-play, beside mctx + pgx",
    [Row("turns", beside_mctx, [MCTX, TASKSET])],
    selfplay_texts,
)
PLUGINS = Benchmark(
    "plugins",
    "the speed of a user's game, network and search rule",
    [Row(name, partial(contest, name), [TASKSET]) for name in CONTESTS],
    plugin_texts,
)
