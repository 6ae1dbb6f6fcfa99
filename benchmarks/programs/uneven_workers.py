"""How long 64 SIMULATED workers of uneven speed wait: `[OVERRIDE ...]`.

The source of games and the pool's queue are real, and have the settings of 64 cores. A worker
sleeps through each job. The slowest takes three times as long as the quickest, and each job varies
by a further quarter. Training and storing are slept through too, and take half of an iteration.
"""

import json
import shlex
import sys
import time
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np

from azero.games.catalog import make_games
from azero.learners.alphazero.selfplay.jobs import Played, Players, play_job
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.workers.pool import Pool
from benchmarks.programs.large_machine import settings_on

WORKERS = 64
JOB_SECONDS = 0.2
ITERATIONS, SETTLED_AFTER = 50, 5
TRAINING, STORING = 0.4, 0.1


class SleepingWorker:
    """Stands in for a pool's process. It answers each job with the same games."""

    def __init__(self, played: Played, index: int) -> None:
        self._played = played
        self._slowness = 0.5 + index / (WORKERS - 1)
        self._rng = np.random.default_rng(index)
        self.spells: list[tuple[float, float]] = []

    def run(self, message: object) -> Played:
        began = time.perf_counter()
        time.sleep(JOB_SECONDS * self._slowness * self._rng.uniform(0.75, 1.25))
        self.spells.append((began, time.perf_counter()))
        return self._played

    def stop(self) -> None:
        """There is no process to end."""


def waiting_share(config: Any) -> float:
    games = make_games(config.game, config.boards)
    about = Description(game=config.game, boards=config.boards, network=config.net)
    network = Checkpoint(about, weights_of(new_network(config.net, games[0], 0)))
    first = Iteration(1, 0.0, network, 0)
    iteration_seconds = JOB_SECONDS * config.selfplay.jobs / WORKERS
    workers: list[SleepingWorker] = []
    with Pool(WORKERS) as pool:
        source = GameSource(config, games, pool)
        players = Players(source.load_model, source.selfplay, source.rule)
        played = play_job(players, games[0], first, 0, None)
        workers += [SleepingWorker(played, index) for index in range(WORKERS)]
        moments = []
        with mock.patch.object(pool, "_workers", workers), mock.patch.object(source, "positions"):
            for number in range(1, ITERATIONS + 1):
                source.publish(replace(first, number=number))
                time.sleep(TRAINING * iteration_seconds)
                source.collect(replace(first, number=number))
                time.sleep(STORING * iteration_seconds)
                moments.append(time.perf_counter())
            source.discard()
            time.sleep(2 * JOB_SECONDS)  # the jobs under way count too
    spells = np.concatenate([worker.spells for worker in workers])
    spells = spells.clip(moments[SETTLED_AFTER], moments[-1])
    return float(1 - np.diff(spells).sum() / WORKERS / (moments[-1] - moments[SETTLED_AFTER]))


def main(*overrides: str) -> None:
    config = settings_on(
        WORKERS, "cpu", shlex.join(["game=connect4", "selfplay.games=4", *overrides])
    )
    figures = {"jobs": config.selfplay.jobs, "lag": config.selfplay.lag}
    print(json.dumps(figures | {"waiting": waiting_share(config)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
