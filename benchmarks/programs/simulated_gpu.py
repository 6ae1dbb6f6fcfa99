"""Time the server against a SIMULATED device: `[RATE [LATENCY_MS [SECONDS]]]`.

The device computes nothing. It takes its batches in turn, at RATE positions a second, padding
included, and each answer arrives LATENCY_MS after its batch is done. All else is real: self-play of
9x9 Go with a 6x128 network's weights, the workers, their sockets and the server.
"""

import json
import sys
import threading
import time
from typing import Any
from unittest import mock

import numpy as np
from azero.workers.inference_server import GpuPool

from azero.base.arrays import Array
from azero.base.settings import flatten
from azero.cli.bench import time_selfplay
from azero.config.given import Given
from azero.config.resolve import resolve
from azero.games.catalog import make_games
from azero.inference.evaluator import Outputs, Program
from azero.inference.gpu.runner import padded_size
from azero.learners.alphazero.selfplay.jobs import SelfPlayJobs
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of

SETTINGS = {"game": {"name": "go"}, "device": "cuda", "net": {"blocks": 6, "channels": 128}}
SETTINGS["selfplay"] = {"opening_plies": 100}  # so that games are at all stages from the start


class SimulatedDevice:
    """Stands in for the server's Runner, and answers with random numbers."""

    def __init__(self, rate: float, latency: float) -> None:
        self.rate, self.latency = rate, latency
        self.busy_seconds = self._free_from = 0.0
        self._noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2**13, 82)).astype(np.float32)

    def runner(self, program: Program, device: str) -> "SimulatedDevice":
        """Serve as the Runner of every network."""
        vars(self).setdefault("_lock", threading.Lock())  # made in the server, as it cannot travel
        return self

    def load(self, program: Program) -> None:
        """Take no time for new weights."""

    def close(self) -> None:
        """Keep nothing."""

    def __call__(self, planes: Array) -> Outputs:
        count, staged = len(planes), planes.copy(order="K")  # as into pinned memory
        seconds = padded_size(len(staged)) / self.rate
        with vars(self)["_lock"]:
            self._free_from = done = max(self._free_from, time.perf_counter()) + seconds
            self.busy_seconds += seconds
        time.sleep(max(0, done + self.latency - time.perf_counter()))
        noise = self._noise[int(done * 1e6) % (len(self._noise) - count) :][:count]
        owners = noise[:, :81].reshape(count, 9, 9)
        return {"logits": noise, "value": noise[:, 0], "score": noise[:, 1], "ownership": owners}


def main(rate: float = 20_000, latency_ms: float = 0.5, seconds: float = 10) -> None:
    """Print the device's busy share, and what each evaluation costs the CPU."""
    with mock.patch("azero.config.resolve.resolve_device", str):  # the device is simulated
        config: Any = resolve(Given.of(flatten(SETTINGS) | {"boards": ["9x9"]})).config
    games = make_games(config.game, config.boards)
    about = Description(game=config.game, boards=["9x9"], network=config.net)
    player = Checkpoint(about, weights_of(new_network(config.net, games[0], 0)))
    device = SimulatedDevice(rate, latency_ms / 1000)
    with GpuPool(config.selfplay.jobs, ["simulated"], device.runner) as pool:
        timing = time_selfplay(SelfPlayJobs(config, games, pool), player, seconds)
    evaluations = timing.counts["evaluations"]
    figures = {
        "busy_share": timing.device_busy_share,
        "evaluations_per_second": evaluations / timing.seconds,
        "cpu_seconds_per_evaluation": timing.cpu_seconds / evaluations,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
