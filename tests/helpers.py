"""What several test files share."""

import contextlib
import json
import shutil
import subprocess
import sysconfig
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
import torch

from azero.cli.train import COMMAND
from azero.config.resolve import resolve
from azero.config.settings import run_settings_type
from azero.games.catalog import GameConfig, make_games
from azero.games.notation import Notation
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.net.settings import NetConfig
from azero.run.tracking.tracker import Tracker

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs" / "examples"
AZERO = [str(Path(sysconfig.get_path("scripts"), "azero"))]
"""The installed command. Unlike `python -m azero`, it has no working folder on its path."""
AlphaZeroRun = run_settings_type("alphazero")
TINY = [
    *("net.blocks=1", "net.channels=8", "search.simulations=4", "trainer.batch_size=32"),
    *("selfplay.jobs=2", "selfplay.games=8", "selfplay.moves=4", "trainer.threads=1"),
    *("gate.baseline_pairs=2", "gate.max_pairs=4", "gate.simulations=2"),
    *("probe.games=4", "probe.simulations=2", "summary_games=0"),
    *("workers=1", "device=cpu", "wandb.mode=disabled"),
]
"""Overrides that make any run take a moment."""


class Result(NamedTuple):
    out: str
    err: str


def game_of(board, name="in_a_row"):
    return make_games(GameConfig(name=name), [] if board is None else [board])[0]


def state_of(game, moves):
    """Return the position after `moves`, as a batch of one."""
    return Notation(game).read(moves).states


def fresh_checkpoint(game, seed=0):
    net = NetConfig(blocks=1, channels=8)
    about = Description(game=GameConfig(name=game.name), boards=[str(game.board)], network=net)
    return Checkpoint(about, weights_of(new_network(net, game, seed)))


def batch_of(batches, window, rows):
    drawn = batches.draw(window, rows, np.ones(len(rows), np.float32), np.random.default_rng(0))
    return batches.on_device({k: torch.from_numpy(a) for k, a in batches.encode(drawn).items()})


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def results(folder):
    return json.loads((Path(folder) / "results.json").read_text())


def untimed_rows(folder):
    rows = json_lines(Path(folder) / "metrics.jsonl")
    return [{k: v for k, v in row.items() if not k.startswith("time/")} for row in rows]


def assert_same_run(one, other):
    assert untimed_rows(one) == untimed_rows(other)
    for name in ("latest.safetensors", "best.safetensors"):
        assert (Path(one) / name).read_bytes() == (Path(other) / name).read_bytes()
    files = [sorted((Path(folder) / "replay").glob("*.npz")) for folder in (one, other)]
    assert [path.name for path in files[0]] == [path.name for path in files[1]]
    for mine, theirs in zip(*files, strict=True):
        with np.load(mine) as a, np.load(theirs) as b:
            assert all(np.array_equal(a[key], b[key]) for key in a)


def yardstick(name):
    path = ROOT.parent / "shared" / "yardsticks" / name
    if not path.exists():
        pytest.skip(f"the outside data {name} is not beside this checkout")
    return path


def wait_for(condition, seconds=180):
    """Poll until `condition` holds. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextlib.contextmanager
def stopped_after(iteration):
    """Press Ctrl-C as soon as a run in this process has stored that iteration."""
    log = Tracker.log

    def interrupt(self, row, spent):
        log(self, row, spent)
        if row["iteration"] == iteration:
            raise KeyboardInterrupt

    with mock.patch.object(Tracker, "log", interrupt):
        yield


def row_count(folder):
    path = Path(folder) / "metrics.jsonl"
    return path.read_text().count("\n") if path.exists() else 0


def start(*arguments, **options):
    """Start a command as a process of its own."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*AZERO, *map(str, arguments)], **pipes | options)


def settled(overrides):
    """Return the complete settings of a new run with some overrides."""
    return resolve(COMMAND.read(overrides.split())).config


def outside_engine(name):
    """Return the path of a program that Debian keeps among its games, or skip."""
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    return path or pytest.skip(f"{name} is not installed")
