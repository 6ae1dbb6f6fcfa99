"""Measure what settings gain, in equal CPU time on one core, over three seeds.

    python scripts/ablate.py SECONDS POSITIONS.csv 'experiment=connect4' '' 'trainer.average=0'

The first overrides hold for all runs, and each further argument is a variant. A run has no gate and
no probe. Its last network is judged on the positions, which need a best_moves column: once with the
aids that it trained with, and once with the same aided search for all.
"""

import multiprocessing
import shlex
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azero.agents.factory import AgentFactory
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings
from azero.base.arrays import stream
from azero.base.machine import core_count, cpu_name
from azero.cli.train import COMMAND
from azero.config.resolve import resolve
from azero.games.catalog import make_games
from azero.games.records.reader import read_games
from azero.games.records.record import positions_of
from azero.learners.alphazero.learner import AlphaZero
from azero.learners.learner import Iteration, Setup
from azero.net.checkpoint import Checkpoint, Description
from azero.search.settings import PlayRules
from azero.workers.workers import InProcess

SEEDS, SIMULATIONS = (0, 1, 2), 16


def settings_of(overrides: str) -> Any:
    """Return the settings of a run on one core."""
    words = [*shlex.split(overrides), "device=cpu", "trainer.threads=1"]
    return resolve(COMMAND.read(words)).config


def trained(config: Any, seconds: float) -> Checkpoint:
    """Learn until this process has used `seconds` of CPU time, after the warm-up."""
    factory = AgentFactory([], PlayerSettings(game=config.game), config.boards)
    about = Description(game=config.game, boards=config.boards, network=config.net)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "replay").mkdir()
        learner = AlphaZero(Setup(config, factory.games, InProcess(), Path(folder), factory))
        latest = Checkpoint(about, learner.weights())
        learner.warm_up(latest)
        began, number = time.process_time(), 0
        while (spent := (time.process_time() - began) / seconds) < 1:
            number += 1
            learner.learn(Iteration(number, spent, latest, config.seed))
            latest = Checkpoint(about, learner.weights())
    return latest


def mistakes(seconds: float, file: Path, overrides: str) -> list[float]:
    """Return one run's mistakes in percent: with its own aids, and with all of them."""
    config = settings_of(overrides)
    checkpoint, game = trained(config, seconds), make_games(config.game, config.boards)[0]
    records, rates = read_games(file, game), []
    for aids in (config.search, PlayRules()):
        rules = PlayRules(softening=1.0, solver=aids.solver, forced_moves=aids.forced_moves)
        agent = NetworkAgent(checkpoint, SIMULATIONS, rules)
        moves = zip(agent.act(game, positions_of(records).states, stream(0)), records, strict=True)
        rates.append(100 * float(np.mean([m not in (r.best_moves or ()) for m, r in moves])))
    return rates


def main(seconds: str, file: str, shared: str, *variants: str) -> None:
    """Print one row of a Markdown table per variant."""
    # Seed by seed, so that a slow spell of the machine does not fall on one variant.
    runs = [f"{shared} {variant} seed={seed}" for seed in SEEDS for variant in variants]
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        found = np.array(pool.map(partial(mistakes, float(seconds), Path(file)), runs, 1))
    print(f"| on {cpu_name()} | own aids | by seed | aided search |\n|---|---|---|---|")
    for index, variant in enumerate(variants):
        own, aided = found[index :: len(variants)].T
        each = ", ".join(f"{rate:.2f}" for rate in own)
        print(f"| {variant} | {own.mean():.2f}% | {each} | {aided.mean():.2f}% |")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
