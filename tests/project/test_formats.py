"""What an earlier azero stored still opens. Never rewrite a fixture: add one per new version."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import azero as api
from azero.learners.alphazero.replay.files import read_replay_file
from azero.net.checkpoint import Checkpoint
from tests.helpers import ROOT, json_lines, row_count

STORED, FORMAT2 = ROOT / "tests/fixtures/format1", ROOT / "tests/fixtures/format2"
FORMAT3 = ROOT / "tests/fixtures/format3"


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
    shutil.copytree(STORED / "run", "s")
    out = azero("report", "r", "s", "games=16", "workers=1", "out=a.png").out
    assert "Elo above random play" in out and "not rated" not in out


@pytest.mark.parametrize("run", [STORED / "run", FORMAT2 / "run"], ids=["1", "2"])
def test_a_stored_replay_file_opens_whole(run):
    files = [read_replay_file(path)["3x3k3"] for path in sorted(run.glob("replay/*.npz"))]
    stored = json_lines(run / "metrics.jsonl")[-1]["replay/samples"]
    assert sum(samples.size for samples in files) == stored
    assert all(samples.policy(9).sum(axis=1) == pytest.approx(1, abs=0.01) for samples in files)


@pytest.mark.parametrize("run", [STORED / "run", FORMAT2 / "run"], ids=["1", "2"])
def test_a_stored_run_goes_on_with_its_whole_window(azero, run):
    shutil.copytree(run, "r")
    before = json_lines("r/metrics.jsonl")[-1]
    budget = f"budget.iterations={before['iteration'] + 1}"
    assert not azero("train", "run_dir=r", budget, "workers=1", "device=cpu").err
    after = json_lines("r/metrics.jsonl")[-1]
    assert after["replay/window"] == after["replay/samples"] > before["replay/samples"]


def test_a_stored_checkpoint_names_the_records_that_it_learned_from():
    assert Checkpoint.load(FORMAT2 / "run").about.records == ["games.jsonl"]


def test_a_stored_arena_is_analyzed_and_replaced(azero):
    shutil.copytree(FORMAT3 / "arena", "o")
    azero("analyze", "player=rules", "positions=o", "out=a.jsonl")
    stored = [game["result"] for game in json_lines("o/games.jsonl")]
    assert [answer["result"] for answer in json_lines("a.jsonl")] == stored
    azero("arena", "players=[rules,random]", "games=4", "verdict=false", "workers=1", "out=o")
    assert len(json_lines("o/games.jsonl")) == 4


def test_a_stored_checkpoint_says_that_it_learned_no_count():
    assert not Checkpoint.load(FORMAT3 / "run").about.learned_count


def test_a_stored_run_knows_the_code_that_it_ran(azero, monkeypatch):
    shutil.copytree(FORMAT3 / "run", "r")
    Path("mine.py").write_text((FORMAT3 / "mine.txt").read_text() + "EDITED = True\n")
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    more = "callbacks=[mine.Quiet]", "budget.iterations=3", "workers=1", "device=cpu"
    assert "mine.py" in azero("train", "run_dir=r", *more).err
    assert json_lines("r/metrics.jsonl")[-1]["quiet"] == 1 and row_count("r") == 3
    del sys.modules["mine"]


def test_a_stored_checkpoint_with_a_head_answers_as_it_did():
    stored = json.loads((FORMAT3 / "wdl.json").read_text())
    answer = api.load_player(f"{FORMAT3 / 'wdl.safetensors'}:0").evaluate("b2")
    assert answer.value == pytest.approx(stored["value"], abs=1e-4)
    assert answer.policy == pytest.approx(stored["policy"], abs=1e-4)


def test_a_stored_checkpoint_with_footprints_answers_as_it_did():
    pytest.importorskip("pyspiel")
    stored = json.loads((FORMAT3 / "footprints.json").read_text())
    answer = api.load_player(f"{FORMAT3 / 'footprints.safetensors'}:0").evaluate()
    assert answer.value == pytest.approx(stored["value"], abs=1e-4)
    assert answer.policy == pytest.approx(stored["policy"], abs=1e-4)


@pytest.mark.parametrize("name", ["items", "afterstates"])
def test_a_stored_checkpoint_with_a_learned_scale_searches_as_it_did(name):
    stored = json.loads((FORMAT3 / f"{name}.json").read_text())
    player = api.load_player(f"{FORMAT3 / name}.safetensors:4", game=stored["game"])
    assert player.evaluate(stored["position"]).value == pytest.approx(stored["value"], rel=1e-3)


def test_a_stored_run_with_a_lag_finishes_its_games_in_progress(azero):
    shutil.copytree(FORMAT3 / "lagged", "r")
    assert not azero("train", "run_dir=r", "budget.iterations=3", "workers=1", "device=cpu").err
    games = read_replay_file(Path("r/replay/000003.npz"))["3x3k3"]
    assert (games["ply"] == 0).sum() == len(set(games["game"])) > 0 and games["ply"].max() > 2
