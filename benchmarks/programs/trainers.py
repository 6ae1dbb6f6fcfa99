"""The trainer's samples a second, with one process on one core and with two: `OVERRIDE ...`.

They take turns on the same batches of random positions.
"""

import json
import shlex
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from azero.base.arrays import stream
from azero.games.catalog import make_games
from azero.games.positions import random_positions
from azero.games.trajectory import Samples, sparse_policy
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.training.trainer import Trainer
from azero.net.networks import new_network
from benchmarks.programs.large_machine import settings_on

POSITIONS = 2000
TURNS, STEPS = 9, 20


def main(*overrides: str) -> None:
    keys = [f"{shlex.join(overrides)} trainer.processes={count}" for count in (1, 2)]
    configs = [settings_on(2, "cpu", its_keys) for its_keys in keys]
    config = configs[0]
    game = make_games(config.game, config.boards)[0]
    rng = stream(0)
    states = random_positions(game, rng.integers(game.board.cells // 3, size=POSITIONS), rng).states
    policy = game.tactics(states).moves * rng.random((POSITIONS, game.actions), np.float32) ** 8
    values = rng.uniform(-1, 1, POSITIONS).astype(np.float32)
    samples = Samples(states=states, value=values, game=np.arange(POSITIONS))
    samples |= sparse_policy(policy / policy.sum(axis=1, keepdims=True))
    one, two = (Trainer(new_network(config.net, game, 0), [game], its) for its in configs)
    draws = STEPS * config.trainer.batch_size
    rates: dict[int, list[float]] = {1: [], 2: []}
    with tempfile.TemporaryDirectory() as folder, closing(two.team):
        buffer = ReplayBuffer(Path(folder), config)
        buffer.add(1, {str(game.board): samples})
        for turn in range(1 + TURNS):  # the first warms up
            for trainer in one, two:
                began = time.perf_counter()
                trainer.fit(buffer, draws, 0.0, stream(turn))
                rates[trainer.team.size] += [draws / (time.perf_counter() - began)] * (turn > 0)
    print(json.dumps({"one": rates[1], "two": rates[2]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
