"""Whole runs."""

from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from azero.learners.alphazero.training.loss import PolicyValueLoss
from azero.net.checkpoint import Checkpoint
from tests.helpers import TINY, assert_same_run, json_lines, results, untimed_rows


def test_the_default_experiment_stops_at_perfect_play(azero):
    out = azero("train", "run_dir=r", "device=cpu", "wandb.mode=disabled").out
    assert "optimal move in all 4,520 positions" in out
    rows = json_lines("r/metrics.jsonl")
    assert len(rows) < 300 and out.count("gate: ") == len(rows)
    assert any("level with the best" in row.get("gate/reason", "") for row in rows)
    azero("arena", "players=[r:0]", "against=[minimax]", "opening_plies=0", "workers=1", "out=o")
    assert results("o")["verdicts"][0]["mistake_rate"] == results("o")["matches"][0]["losses"] == 0


def test_the_run_folder(trained):
    names = {path.name for path in trained.iterdir()}
    assert {"config.yaml", "best.safetensors", "latest.safetensors", "report.html"} <= names
    rows = json_lines(trained / "metrics.jsonl")
    assert [row["iteration"] for row in rows] == [1, 2, 3, 4]
    assert all(isinstance(value, int | float | str) for row in rows for value in row.values())
    for board in ("3x3k3", "4x3k3"):
        assert {f"gate/{board}/{name}" for name in ("rules", "minimax", "best")} <= rows[1].keys()
    assert Checkpoint.load(trained).about.iteration == rows[-1]["gate/best_iteration"]
    with np.load(trained / "replay/000004.npz", allow_pickle=False) as stored:
        assert stored["format_version"] == 2 and stored["4x3k3/policy_weights"].shape[1] <= 12
    (start,) = json_lines(trained / "provenance.jsonl")
    assert start["packages"]["torch"] == torch.__version__ and start["hardware"]["cpu"]
    assert yaml.safe_load((trained / "config.yaml").read_text())["budget"]["until_perfect"] is False


def test_one_worker_and_two_give_the_same_run(azero):
    command = ["train", *TINY, "boards=[3x3,5x4k4]", "budget.iterations=3", "gate.every=2"]
    azero(*command, "run_dir=one")
    azero(*command, "run_dir=two", "workers=2")
    assert_same_run("one", "two")
    azero(*command, "run_dir=other", "seed=1")
    assert untimed_rows("one") != untimed_rows("other")


def test_budgets_in_evaluations_and_minutes(azero):
    azero("train", *TINY, "gate=off", "budget.evaluations=300", "run_dir=e")
    *_, before, last = [row["evaluations"] for row in json_lines("e/metrics.jsonl")]
    assert before < 300 <= last
    azero("train", *TINY, "budget.minutes=1e-9", "run_dir=m")
    (row,) = json_lines("m/metrics.jsonl")
    assert row["gate/verdict"] in ("promoted", "refused")


def test_a_strict_gate_keeps_self_play_on_the_best(azero):
    command = ["train", *TINY, "budget.iterations=3", "gate.every=9"]
    for gate in ("strict", "sequential"):
        for rate in (0.01, 0.001):
            azero(*command, f"gate={gate}", f"optimizer.lr={rate}", f"run_dir={gate}{rate}")

    def same_samples(gate):
        files = [np.load(f"{gate}{rate}/replay/000003.npz") for rate in (0.01, 0.001)]
        return np.array_equal(*(file["3x3k3/policy_weights"] for file in files))

    assert same_samples("strict") and not same_samples("sequential")


def test_the_probe_does_not_depend_on_the_training_search(azero, trained):
    frozen = [f"init_from={trained}", "optimizer.lr=1e-30", "budget.iterations=1", "probe.games=20"]
    azero("train", *TINY, *frozen, "run_dir=a")
    azero("train", *TINY, *frozen, "run_dir=b", "search=puct", "search.c_puct=9", "seed=5")
    a, b = ({k: v for k, v in untimed_rows(run)[0].items() if "probe" in k} for run in "ab")
    assert a == b and len(a) == 7


def test_init_from_transfers_to_another_board_and_k(azero, trained):
    rest = [key for key in TINY if not key.startswith("net.")] + ["budget.iterations=1"]
    azero(
        "train", *rest, f"init_from={trained}", "boards=[6x5k4]", "optimizer.lr=1e-30", "run_dir=r"
    )
    assert "in_a_row 3x3k3, 4x3k3" in azero("train", *rest, f"init_from={trained}").out
    before, after = Checkpoint.load(trained), Checkpoint.load(Path("r/latest.safetensors"))
    assert after.about.boards == ["6x5k4"] and after.about.network == before.about.network
    assert all(np.allclose(after.weights[name], weight) for name, weight in before.weights.items())
    assert (
        "net.channels=7" in azero("train", f"init_from={trained}", "net.channels=7", status=2).err
    )
    assert "not othello" in azero("train", f"init_from={trained}", "game=othello", status=2).err


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(azero, monkeypatch, bad):
    azero("train", *TINY, "budget.iterations=1", "run_dir=r")
    good = Path("r/latest.safetensors").read_bytes()
    monkeypatch.setattr(PolicyValueLoss, "__call__", lambda _, o, b: {"x": o["value"].sum() + bad})
    assert "optimizer.lr" in azero("train", *TINY, "budget.iterations=3", "run_dir=r", status=1).err
    assert Path("r/latest.safetensors").read_bytes() == good


def test_ten_times_the_iterations_take_no_more_disk(azero):
    def size(iterations):
        small = ["gate=off", "probe.every=0", "replay.capacity=200", "checkpoints.keep=3"]
        azero("train", *TINY, *small, f"budget.iterations={iterations}", "run_dir=r")
        folders = ("replay", "checkpoints", "resume")
        return sum(path.stat().st_size for name in folders for path in Path("r", name).iterdir())

    assert size(6) * 1.15 > size(60)
