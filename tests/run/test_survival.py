"""Resuming, signals, a full disk and damaged files."""

import os
import random
import shutil
import signal
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from azero.learners.writer import Writer
from azero.run.folder import locked
from tests.helpers import (
    TINY,
    assert_same_run,
    json_lines,
    row_count,
    start,
    stopped_after,
    untimed_rows,
    wait_for,
)

RUN = ["train", *TINY, "boards=[3x3,6x5k4]", "gate.every=2", "probe.every=3", "replay.capacity=200"]
linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def test_a_run_killed_at_random_moments_ends_bit_identical(azero):
    command, rng = [*RUN, "budget.iterations=12", "selfplay.lag=3"], random.Random(0)
    azero(*command, "run_dir=calm")
    for workers in 1, 2:
        done = row_count("killed")
        with start(*command, f"workers={workers}", "run_dir=killed") as process:
            wait_for(lambda: row_count("killed") > done or process.poll() is not None)  # noqa: B023
            time.sleep(rng.uniform(0, 0.15))
            process.kill()
    assert row_count("killed") < 12
    azero(*command, "run_dir=killed")
    assert_same_run("calm", "killed")


def test_a_disk_that_fills_at_any_write_loses_nothing(azero, monkeypatch):
    command, sync, left = [*RUN, "budget.iterations=3"], os.fsync, [0]
    azero(*command, "run_dir=calm")

    def filling(descriptor):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(28, "No space left on device")
        sync(descriptor)

    for writes in (1, *range(12, 18)):  # as the folder opens, and each file of an iteration
        left[0] = writes
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", filling)
            assert "No space left" in azero(*command, f"run_dir=full{writes}", status=1).err
        azero(*command, f"run_dir=full{writes}")
        assert_same_run("calm", f"full{writes}")


def test_a_write_that_fails_in_the_background_stops_all_later_ones():
    writer, written = Writer(), []
    writer.start()
    writes = [writer.write(partial(lambda n: written.append(6 // n), n)) for n in (1, 2, 0, 3)]
    writer.stop()
    assert written == [6, 3] and isinstance(writes[-1].exception(), ZeroDivisionError)


@pytest.mark.parametrize(
    "name",
    [
        "resume/a.safetensors",
        "resume/b.safetensors",
        "latest.safetensors",
        "best.safetensors",
        "config.yaml",
    ],
)
def test_a_damaged_file_is_named_and_made_again(azero, trained, name):
    shutil.copytree(trained, "r")
    Path("r", name).write_bytes(b"\0" * 99)
    assert name in azero("train", "run_dir=r").err
    assert_same_run(trained, "r")
    assert Path("r", name).stat().st_size > 99


def test_damaged_replay_and_metrics_are_named_and_the_run_goes_on(azero, trained):
    shutil.copytree(trained, "r")
    for path in Path("r/replay").iterdir():
        path.write_bytes(path.read_bytes()[:200])
    Path("r/metrics.jsonl").write_bytes((trained / "metrics.jsonl").read_bytes()[:-30])
    assert "000004.npz" in azero("train", "run_dir=r", "budget.iterations=5", "workers=1").err
    assert untimed_rows("r")[:4] == untimed_rows(trained) and row_count("r") == 5


def test_repeating_extending_and_contradicting(azero, trained):
    shutil.copytree(trained, "r")
    assert "is finished" in azero("train", "run_dir=r", "boards=[3x3,4x3]").out
    for override in ("seed=1", "net.channels=32", "boards=[3x3]", "search=puct", "gate=off"):
        error = azero("train", "run_dir=r", override, status=2).err
        assert override.split("=")[0] in error and "contradicts" in error
    with locked(Path("r")):
        assert "another process" in azero("train", "run_dir=r", status=2).err
    azero("train", "run_dir=r", "budget.iterations=6", "workers=1")
    assert row_count("r") == 6 and untimed_rows("r")[:4] == untimed_rows(trained)


def test_other_files_are_never_written_over(azero):
    Path("config.yaml").write_text("mine")
    assert "holds config.yaml" in azero("train", *TINY, "run_dir=.", status=2).err
    assert "a file has that name" in azero("train", *TINY, "run_dir=config.yaml", status=2).err
    assert Path("config.yaml").read_text() == "mine"


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@linux
@pytest.mark.parametrize(
    ("victim", "number", "status", "message"),
    [
        ("parent", signal.SIGINT, 130, "To go on: azero train run_dir=r"),
        ("parent", signal.SIGTERM, 143, "Every finished iteration is stored"),
        ("parent", signal.SIGKILL, -9, ""),
        ("worker", signal.SIGKILL, 1, "a worker process died"),
    ],
)
def test_no_hang_and_no_orphan(azero, victim, number, status, message):
    command = ["train", *TINY, "gate=off", "probe.every=0", "run_dir=r"]
    with start(*command, "budget.iterations=99999", "workers=2") as process:
        try:
            wait_for(lambda: row_count("r") >= 2 or process.poll() is not None)
            workers = children_of(process.pid)
            os.kill(process.pid if victim == "parent" else workers[0], number)
            error = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert len(workers) == 2 and process.returncode == status
    assert message in error and "Traceback" not in error
    wait_for(lambda: not any(map(running, workers)))
    assert "Resuming" in azero(*command, f"budget.iterations={row_count('r') + 2}").out


def test_a_budget_that_is_spent_already_still_gets_its_closing_gate(azero):
    command = ["train", *TINY, "run_dir=r"]
    with stopped_after(2):
        azero(*command, "budget.iterations=9", "gate.every=9", status=130)
    azero(*command, "budget.iterations=1")
    assert [row["gate/verdict"] == "not due" for row in untimed_rows("r")] == [True, False]
    azero(*command, "budget.iterations=3")
    assert np.all(np.diff([row["time/seconds"] for row in json_lines("r/metrics.jsonl")]) > 0)


def test_a_stored_engine_command_is_never_run_on_the_folders_word(azero):
    opponents = f"probe.opponents=[engine:{sys.executable}]"
    azero("train", *TINY, "budget.iterations=1", "probe.every=0", opponents, "run_dir=r")
    assert opponents in azero("train", "run_dir=r", status=2).err
    assert "is finished" in azero("train", "run_dir=r", opponents).out
