"""Which of OpenSpiel's games azero can learn."""

import json

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import OPENSPIEL
from benchmarks.workbench import Workbench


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
