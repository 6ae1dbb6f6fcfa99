"""Which of OpenSpiel's games azero can learn, and how well it does with its defaults."""

import json
from functools import partial
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import OPENSPIEL
from benchmarks.markdown import score, table, tally
from benchmarks.workbench import Workbench

BOARD_GAMES = (
    "breakthrough",
    "clobber",
    "dots_and_boxes",
    "hex",
    "nine_mens_morris",
    "pentago",
    "twixt",
    "ultimate_tic_tac_toe",
    "y",
)


def trials(bench: Workbench) -> dict[str, str]:
    """Return azero's reason to refuse each game, which is empty for one that trained."""
    printed = bench.run("python -m benchmarks.programs.openspiel_trials")
    return json.loads(printed.splitlines()[-1])


def texts(figures: Figures) -> dict[str, str]:
    refused = [f"`{name}`" for name, reason in figures["trials"].items() if reason]
    return {"qualify": str(len(figures["trials"])), "refused": ", ".join(refused)}


GAMES = Benchmark(
    "openspiel",
    "which of OpenSpiel's games train",
    [Row("trials", trials, [OPENSPIEL])],
    texts,
)


def against_random(name: str, bench: Workbench) -> dict[str, Any]:
    bench.run(f"azero train game=openspiel:{name} budget.minutes=2 summary_games=0 run_dir={name}")
    return bench.match(f"{name}:0", "random", "games=400")


def untuned_texts(figures: Figures) -> dict[str, str]:
    rows = [[f"`{name}`", tally(figures[name]), score(figures[name])] for name in BOARD_GAMES]
    return {"table": table(["game", "won/drawn/lost", "score"], rows)}


UNTUNED = Benchmark(
    "untuned",
    "what the defaults learn of OpenSpiel's board games in two minutes",
    [Row(name, partial(against_random, name), [OPENSPIEL]) for name in BOARD_GAMES],
    untuned_texts,
)
