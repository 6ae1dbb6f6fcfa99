"""Measure what settings gain by games against the baseline, in equal CPU time, over three seeds.

    python scripts/duel.py SECONDS 'game=othello' 'trainer.average=0' 'search.simulations=8'

The first overrides are the baseline, and each further argument is a variant of it. A run has one
core, no gate and no probe. Each seed of a variant meets each seed of the baseline on the largest
board, and searches with the aids that it trained with.
"""

import multiprocessing
import sys
from functools import partial

import numpy as np
from ablate import SEEDS, settings_of, trained

from azero.agents.network import NetworkAgent
from azero.arena.match import Match, play_matches
from azero.arena.openings import random_openings
from azero.base.arrays import stream
from azero.base.machine import core_count, cpu_name
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.workers.workers import InProcess

SIMULATIONS, PAIRS, OPENING_PLIES = 8, 25, 4


def player(seconds: float, overrides: str) -> NetworkAgent:
    """Train, and return the last network as a player."""
    config = settings_of(overrides)
    rules = config.judging_search()
    return NetworkAgent(trained(config, seconds), SIMULATIONS, rules)


def score(game: Game, baselines: list[NetworkAgent], agent: NetworkAgent) -> float:
    """Return an agent's share of the points against all seeds of the baseline."""
    matches = [
        Match(game, (agent, other), random_openings(game, OPENING_PLIES, PAIRS, stream(seed)), seed)
        for seed, other in enumerate(baselines)
    ]
    return float(np.mean([played.scores for played in play_matches(matches, InProcess())]))


def main(seconds: str, shared: str, *variants: str) -> None:
    """Print one row of a Markdown table per variant."""
    config = settings_of(shared)
    game = max(make_games(config.game, config.boards), key=lambda game: game.board.cells)
    print(f"| on {cpu_name()} | score | by seed |\n|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        runs = [f"{shared} {variant} seed={seed}" for variant in ("", *variants) for seed in SEEDS]
        agents = pool.map(partial(player, float(seconds)), runs, 1)
        scores = pool.map(partial(score, game, agents[: len(SEEDS)]), agents[len(SEEDS) :], 1)
    for variant, own in zip(variants, np.reshape(scores, (-1, len(SEEDS))), strict=True):
        print(f"| {variant} | {own.mean():.2f} | {', '.join(f'{each:.2f}' for each in own)} |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
