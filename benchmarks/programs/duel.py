"""Set variants of a run against it, in equal CPU time: `FOLDER SECONDS BASELINE VARIANT ...`.

BASELINE holds overrides, and each VARIANT more of them. A run has one core, no gate and no probe.
Each seed of a variant meets each seed of the baseline, and searches with the aids that it trained
with. The scores are printed as JSON. FOLDER keeps the networks, so that a stopped duel goes on.
"""

import hashlib
import json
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
from azero.arena.match import Match, play_matches
from azero.arena.openings import random_openings
from azero.base.arrays import stream
from azero.base.machine import core_count
from azero.cli.train import COMMAND
from azero.config.resolve import resolve
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.learners.alphazero.learner import AlphaZero
from azero.learners.learner import Iteration, Setup
from azero.net.checkpoint import Checkpoint, Description
from azero.workers.workers import InProcess

SEEDS = (0, 1, 2)
SIMULATIONS = 8
PAIRS = 25
OPENING_PLIES = 4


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
        began = time.process_time()
        number = 0
        while (spent := (time.process_time() - began) / seconds) < 1:
            number += 1
            learner.learn(Iteration(number, spent, latest, config.seed))
            latest = Checkpoint(about, learner.weights())
    return latest


def player(folder: Path, seconds: float, overrides: str) -> NetworkAgent:
    """Return a run's last network as a player. Train it, unless the folder has it."""
    config = settings_of(overrides)
    name = hashlib.sha256(f"{seconds} {overrides}".encode()).hexdigest()[:10]
    path = folder / f"{name}.safetensors"
    if not path.exists():
        trained(config, seconds).save(path)
    return NetworkAgent(Checkpoint.load(path), SIMULATIONS, config.judging_search())


def score(game: Game, baselines: list[NetworkAgent], agent: NetworkAgent) -> float:
    """Return an agent's share of the points against all seeds of the baseline."""
    matches = []
    for seed, baseline in enumerate(baselines):
        openings = random_openings(game, OPENING_PLIES, PAIRS, stream(seed))
        matches.append(Match(game, (agent, baseline), openings, seed))
    return float(np.mean([played.scores for played in play_matches(matches, InProcess())]))


def main(folder: str, seconds: str, shared: str, *variants: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    config = settings_of(shared)
    game = make_games(config.game, config.boards)[0]
    # Seed by seed, so that a slow spell of the machine does not fall on one variant.
    runs = [(variant, seed) for seed in SEEDS for variant in ("", *variants)]
    overrides = [f"{shared} {variant} seed={seed}" for variant, seed in runs]
    with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
        players = pool.map(partial(player, Path(folder), float(seconds)), overrides, 1)
        agents = dict(zip(runs, players, strict=True))
        baselines = [agents.pop(("", seed)) for seed in SEEDS]
        results = pool.map(partial(score, game, baselines), agents.values(), 1)
    scores = dict(zip(agents, results, strict=True))
    print(json.dumps({variant: [scores[variant, seed] for seed in SEEDS] for variant in variants}))


if __name__ == "__main__":
    main(*sys.argv[1:])
