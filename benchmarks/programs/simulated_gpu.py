"""Time 9x9 Go with a 6x128 tower against a SIMULATED GPU: `selfplay|run [SECONDS [OVERRIDE ...]]`.

The device computes nothing. It takes the server's batches and the trainer's steps in turn, at RATE
positions a second, padding included. All else is real: the workers, the shared memory, the server's
merging, the trainer's batches, and in a `run` the storing. The calls of CUDA itself are missing.
"""

import contextlib
import fcntl
import json
import mmap
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
import torch

from azero.base.arrays import Array
from azero.cli.bench import time_selfplay
from azero.cli.main import run
from azero.games.catalog import make_games
from azero.inference import evaluator
from azero.inference.evaluator import Outputs, Pending, Program
from azero.inference.gpu.runner import BatchRunner
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.training.trainer import Trainer
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.run.tracking.tracker import Tracker
from azero.workers.cluster import ClusterSettings
from azero.workers.gpu_pool import GpuPool
from benchmarks.programs.large_machine import settings_on

RATE = 1_000_000
LATENCY = 0.0003
"""Seconds that each batch takes beyond that."""
STEP_COST = 3
"""A sample of training costs as much as so many positions."""
CELLS_ON_A_GPU = evaluator.CELLS_PER_CALL["cuda"]
WORKERS = 4
KEYS = (
    "game=go net.blocks=6 net.channels=128 selfplay.evaluator=mixed selfplay.games=256 "
    f"selfplay.jobs={WORKERS} selfplay.moves=32 trainer.batch_size=512 trainer.winograd=false "
    "selfplay.lag=4 gate=off probe.every=0 summary_games=0 wandb.mode=disabled device=cpu"
)
FREE_FROM, BUSY = range(2)


class Device:
    """One queue for all processes. A file holds when it is free, and how long it has worked."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("r+b")
        self.times = memoryview(mmap.mmap(self._file.fileno(), 0)).cast("d")

    def occupy(self, positions: int) -> tuple[float, float]:
        """Queue some work. Return when it will be done, and how long it takes."""
        seconds = LATENCY + positions / RATE
        fcntl.flock(self._file, fcntl.LOCK_EX)
        done = self.times[FREE_FROM] = max(self.times[FREE_FROM], time.monotonic()) + seconds
        self.times[BUSY] += seconds
        fcntl.flock(self._file, fcntl.LOCK_UN)
        return done, seconds


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


class SimulatedRunner(BatchRunner):
    """Merges and takes new weights as the real one does, and answers with random numbers."""

    def __init__(self, path: Path, program: Program, device: str) -> None:
        super().__init__(program, device)
        self._simulated = Device(path)
        self._noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2**14, 82)).astype(np.float32)

    def _queue(self, batch: torch.Tensor) -> Pending:
        count = batch.shape[0]
        done, seconds = self._simulated.occupy(count)
        noise = self._noise[int(done * 1e6) % (len(self._noise) - count) :][:count]
        owners = noise[:, :81].reshape(count, 9, 9)
        outputs = {"logits": noise, "value": noise[:, 0], "score": noise[:, 1], "ownership": owners}

        def wait() -> tuple[Outputs, float]:
            sleep_until(done)
            return outputs, seconds

        return wait


def simulated_step(device: Device, trainer: Trainer, work: Any, rate: float) -> dict[str, Any]:
    """Copy the batch, as into pinned memory, and change a weight, so that it must be sent anew."""
    staged = {name: array.copy("K") for name, array in work.own.items()}
    sleep_until(device.times[FREE_FROM])
    device.occupy(STEP_COST * len(staged["weights"]))
    next(trainer.average.parameters()).data[0, 0, 0, 0] += 1e-6
    return {"loss/total": torch.zeros(())}


class Readings:
    """The counts and the CPU times, at some moments."""

    def __init__(self, device: Device, pool: GpuPool) -> None:
        self._device = device
        self._server = psutil.Process(pool.server_ids()[0])
        self.taken: list[Array] = []

    def take(self, evaluations: int) -> None:
        server = sum(self._server.cpu_times()[:2])
        children = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
        times = time.monotonic(), self._device.times[BUSY], children - server, server
        self.taken.append(np.array([evaluations, *times, time.process_time()]))

    def since(self, first: int) -> dict[str, float]:
        evaluations, seconds, busy, *cpu = self.taken[-1] - self.taken[first]
        costs = zip(("workers", "server", "main"), cpu, strict=True)
        figures = {"evaluations_per_second": evaluations / seconds, "busy_share": busy / seconds}
        return figures | {f"{part}_us": 1e6 * time / evaluations for part, time in costs}


@contextlib.contextmanager
def simulated() -> Iterator[tuple[Device, GpuPool]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "device")
        path.write_bytes(bytes(16))
        with GpuPool(WORKERS, ["cpu"], partial(SimulatedRunner, path)) as pool:
            pool.on_each(lambda: evaluator.CELLS_PER_CALL.update(cpu=CELLS_ON_A_GPU))
            pool.wait_until_warm()
            yield Device(path), pool


def selfplay(keys: str, seconds: float) -> dict[str, float]:
    config = settings_on(2, "cpu", keys)
    games = make_games(config.game, config.boards)
    about = Description(game=config.game, boards=config.boards, network=config.net)
    player = Checkpoint(about, weights_of(new_network(config.net, games[0], 0)))
    with simulated() as (device, pool):
        source = GameSource(config, games, pool)
        readings = Readings(device, pool)
        timing = time_selfplay(source, player, seconds, partial(readings.take, 0))
        readings.take(timing.counts["evaluations"])
    return readings.since(0)


def whole_run(keys: str, seconds: float) -> dict[str, float]:
    """Measure its middle half, in which the workers are as far ahead at either end."""
    with simulated() as (device, pool), tempfile.TemporaryDirectory() as folder:
        readings = Readings(device, pool)
        log = Tracker.log

        def noting(tracker: Tracker, row: dict[str, Any], spent: float) -> None:
            log(tracker, row, spent)
            if 0.25 <= spent <= 0.75:
                readings.take(row["evaluations"])

        with (
            mock.patch.object(ClusterSettings, "start_workers", return_value=pool),
            mock.patch.object(Trainer, "_step", lambda *given: simulated_step(device, *given)),
            mock.patch.object(Trainer, "_prepares_ahead", return_value=True),
            mock.patch.object(Tracker, "log", noting),
        ):
            budget = f"budget.minutes={2 * seconds / 60}"
            if status := run(["train", *shlex.split(keys), budget, f"run_dir={folder}"]):
                sys.exit(status)
    return readings.since(0)


def main(work: str, seconds: str = "30", *overrides: str) -> None:
    measure = {"selfplay": selfplay, "run": whole_run}[work]
    print(json.dumps(measure(f"{KEYS} {shlex.join(overrides)}", float(seconds))))


if __name__ == "__main__":
    main(*sys.argv[1:])
