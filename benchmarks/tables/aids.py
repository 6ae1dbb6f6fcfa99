"""What each aid gains: runs without it play runs with it, after equal CPU time on one core."""

import json
import shlex
from functools import partial

import numpy as np

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import span, table
from benchmarks.workbench import Workbench

SECONDS = 30
NO_COUNT = "loss.ownership_weight=0 loss.score_weight=0 search.score_weight=0"
DEEP_SEARCH = "search.simulations=32 search.candidates=8"
LABELS = {
    "recipe=alphazero": "`recipe=alphazero`",
    "net.features=false": "no features",
    "search.forced_moves=false": "no forced moves",
    NO_COUNT: "no final count",
    "trainer.symmetries=false": "no symmetries",
    "optimizer.name=adamw": "AdamW in place of Muon",
    DEEP_SEARCH: "32 simulations in place of 8",
}
BASELINES = {
    "connect4": "game=connect4 selfplay.jobs=1",
    "go": "experiment=go9 boards=[7x7] selfplay.curriculum=0 selfplay.jobs=1 net.blocks=3 "
    "net.channels=32",
}
VARIANTS = {
    "connect4": [variant for variant in LABELS if variant != NO_COUNT],
    "go": ["net.features=false", "search.forced_moves=false", NO_COUNT],
}


def duels(game: str, bench: Workbench) -> dict[str, list[float]]:
    """Return each variant's score against the baseline, for each of its seeds."""
    arguments = shlex.join([game, str(SECONDS), BASELINES[game], *VARIANTS[game]])
    return json.loads(bench.run(f"python -m benchmarks.programs.duel {arguments}"))


def texts(figures: Figures) -> dict[str, str]:
    rows = []
    for variant, label in LABELS.items():
        by_game = [figures[game].get(variant) for game in BASELINES]
        cells = [f"{np.mean(s):.2f} ({span(s, '.2f')})" if s else "" for s in by_game]
        rows.append([label, *cells])
    return {"table": table(["the change", "Connect Four", "7x7 Go"], rows)}


AIDS = Benchmark(
    "aids",
    "what each aid gains in equal CPU time",
    [Row(game, partial(duels, game)) for game in BASELINES],
    texts,
)
