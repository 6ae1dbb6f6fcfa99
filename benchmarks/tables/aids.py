"""What each aid gains: runs without it play runs with it, after equal CPU time on one core."""

import json
import shlex
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import OPENSPIEL
from benchmarks.markdown import score, table
from benchmarks.workbench import Workbench

SECONDS = 30


class Study(NamedTuple):
    """A game with its defaults, and the overrides of each change to them."""

    title: str
    baseline: str
    changes: dict[str, str]


IN_BOTH = {
    "no features": "net.features=false",
    "no tied weights": "trainer.tie_weights=false",
    "128 games at once from the start": "selfplay.games=128",
    "a long window, and a reuse of 2": "replay.growth=0.4 trainer.reuse=2",
    "a search that trusts its values less": "search.c_scale=0.3",
}
STUDIES = {
    "othello": Study(
        "Othello",
        "game=othello",
        {
            "`recipe=alphazero`": "recipe=alphazero",
            **IN_BOTH,
            "no final count": "net.final_count=false",
            "no symmetries, and so no ties": "trainer.symmetries=false",
            "AdamW in place of Muon": "optimizer.name=adamw",
            "simulations that do not rise": "search.simulations=12",
        },
    ),
    "go": Study(
        "7x7 Go",
        "game=go boards=[7x7]",
        {
            **IN_BOTH,
            "no final count": "loss.ownership_weight=0 loss.score_weight=0 search.score_weight=0",
            "no rules of thumb": "search.rules_of_thumb=false",
        },
    ),
    "go9": Study(
        "9x9 Go",
        "game=go",
        {
            label: IN_BOTH[label]
            for label in ("no tied weights", "128 games at once from the start")
        },
    ),
    "connect4": Study(
        "Connect Four",
        "game=connect4",
        {
            "no features": "net.features=false",
            "no forced moves": "search.forced_moves=false",
        },
    ),
    "chess": Study(
        "chess",
        "game=chess",
        {
            "no features": "net.features=false",
            "no forced moves": "search.forced_moves=false",
            "no head for material": "net.material=false",
            "no material in the value": "selfplay.material_share=0",
            "no endgames": "selfplay.endgames=0",
        },
    ),
    "breakthrough": Study(
        "Breakthrough",
        "game=openspiel:breakthrough",
        {"no footprints": "net.footprints=false"},
    ),
}


def duels(game: str, bench: Workbench) -> dict[str, list[list[float]]]:
    """Return the scores of each change: a row for each of its seeds, against the baseline's."""
    study = STUDIES[game]
    arguments = shlex.join([game, str(SECONDS), study.baseline, *study.changes.values()])
    return json.loads(bench.run(f"python -m benchmarks.programs.duel {arguments}"))


def interval(scores: list[list[float]]) -> tuple[float, float]:
    """Return Student's 95% interval for the mean score. The seeds of both sides add to it."""
    grid = np.array(scores)
    error = np.hypot(stats.sem(grid.mean(axis=0)), stats.sem(grid.mean(axis=1)))
    reach = stats.t.ppf(0.975, sum(grid.shape) - 2) * error
    return max(0.0, grid.mean() - reach), min(1.0, grid.mean() + reach)


def _cell(figures: Figures, game: str, label: str) -> str:
    overrides = STUDIES[game].changes.get(label)
    if overrides is None:
        return ""
    scores = figures[game][overrides]
    return score({"score": np.mean(scores), "score_interval": interval(scores)})


def texts(figures: Figures) -> dict[str, str]:
    labels = dict.fromkeys(label for study in STUDIES.values() for label in study.changes)
    rows = [[label, *(_cell(figures, game, label) for game in STUDIES)] for label in labels]
    return {"table": table(["the change", *(study.title for study in STUDIES.values())], rows)}


AIDS = Benchmark(
    "aids",
    "what each aid gains in equal CPU time",
    [
        Row("othello", partial(duels, "othello")),
        Row("go", partial(duels, "go")),
        Row("go9", partial(duels, "go9")),
        Row("connect4", partial(duels, "connect4")),
        Row("chess", partial(duels, "chess")),
        Row("breakthrough", partial(duels, "breakthrough"), [OPENSPIEL]),
    ],
    texts,
)
