"""Set variants of a run against it, in equal CPU time: `FOLDER SECONDS BASELINE VARIANT ...`.

BASELINE holds overrides, and each VARIANT more of them. A run has one core, no gate and no probe.
Each seed of a variant meets each seed of the baseline, and searches with the aids that it trained
with. The scores are printed as JSON. FOLDER keeps the networks, so that a stopped duel goes on.
"""

import hashlib
import json
import multiprocessing
import sys
from functools import partial
from pathlib import Path

import numpy as np

from azero.agents.network import NetworkAgent
from azero.arena.match import Match, play_matches
from azero.arena.openings import random_openings
from azero.base.arrays import stream
from azero.base.machine import core_count
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.workers.workers import InProcess
from benchmarks.programs.cpu_runs import Run, train_all

SEEDS = (0, 1, 2)
SIMULATIONS = 8
PAIRS = 25
OPENING_PLIES = 4


def run_in(folder: str, seconds: float, overrides: str) -> Run:
    name = hashlib.sha256(f"{seconds} {overrides}".encode()).hexdigest()[:10]
    return Run(f"{folder}/{name}", seconds, overrides)


def player(run: Run) -> NetworkAgent:
    return NetworkAgent(Checkpoint.load(run.path), SIMULATIONS, run.settings().judging_search())


def score(game: Game, baselines: list[NetworkAgent], agent: NetworkAgent) -> list[float]:
    """Return an agent's share of the points against each seed of the baseline."""
    matches = []
    for seed, baseline in enumerate(baselines):
        openings = random_openings(game, OPENING_PLIES, PAIRS, stream(seed))
        matches.append(Match(game, (agent, baseline), openings, seed))
    return [float(np.mean(played.scores)) for played in play_matches(matches, InProcess())]


def main(folder: str, seconds: str, shared: str, *variants: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    # Seed by seed, so that a slow spell of the machine does not fall on one variant.
    runs = {
        (variant, seed): run_in(folder, float(seconds), f"{shared} {variant} seed={seed}")
        for seed in SEEDS
        for variant in ("", *variants)
    }
    train_all(runs.values())
    config = runs["", SEEDS[0]].settings()
    game = make_games(config.game, config.boards)[0]
    agents = {key: player(run) for key, run in runs.items()}
    baselines = [agents.pop(("", seed)) for seed in SEEDS]
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        results = pool.map(partial(score, game, baselines), agents.values(), 1)
    scores = dict(zip(agents, results, strict=True))
    print(json.dumps({variant: [scores[variant, seed] for seed in SEEDS] for variant in variants}))


if __name__ == "__main__":
    main(*sys.argv[1:])
