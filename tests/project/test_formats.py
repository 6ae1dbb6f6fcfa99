"""What an earlier azero stored still opens. Never rewrite a fixture: add one per new version."""

import json
import shutil

import pytest

from azero.training.replay import read_shard
from tests.helpers import ROOT, json_lines, row_count

STORED = ROOT / "tests/fixtures/format1"


@pytest.mark.parametrize("name", ["run", "q_learning", "reinforce", "ppo"])
def test_a_stored_player_answers_as_it_did(azero, name):
    player = STORED / (name if name == "run" else f"{name}.safetensors")
    azero("analyze", f"player={player}:0", "position=a1 b2 a2", "device=cpu", "out=a.jsonl")
    (now,), then = json_lines("a.jsonl"), json.loads((STORED / "answers.json").read_text())[name]
    assert now["move"] == then["move"] and now["policy"] == pytest.approx(then["policy"], abs=1e-4)


def test_a_stored_run_resumes_and_reports(azero):
    shutil.copytree(STORED / "run", "r")
    assert "is finished" in azero("train", "run_dir=r", "workers=1", "device=cpu").out
    result = azero("train", "run_dir=r", "budget.iterations=3", "workers=1", "device=cpu")
    assert not result.err and row_count("r") == 3
    assert "probe/score" in azero("report", f"runs=[r,{STORED / 'run'}]").out


def test_a_stored_replay_file_opens_whole():
    shards = [read_shard(path)["3x3k3"] for path in sorted(STORED.glob("run/replay/*.npz"))]
    stored = json_lines(STORED / "run/metrics.jsonl")[-1]["replay/samples"]
    assert sum(shard.size for shard in shards) == stored
    assert all(shard.policy.sum(axis=1) == pytest.approx(1, abs=0.01) for shard in shards)
