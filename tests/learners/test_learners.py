import re
import sys
from pathlib import Path

import pytest

from azero.net.checkpoint import Checkpoint
from azero.run import loop
from tests.helpers import TINY, assert_same_run, json_lines, results

SMALL = [*TINY, "q_learning.games=50", "reinforce.games=50", "ppo.steps=1000", "ppo.layers=[32,32]"]


def from_the_start(azero, opponent):
    azero(
        "arena",
        "players=[r]",
        f"against=[{opponent}]",
        "games=2000",
        "opening_plies=0",
        "out=o",
        "workers=1",
    )
    return results("o")


def test_nobody_beats_q_learning(azero):
    azero("train", "learner=q_learning", "workers=1", "wandb.mode=disabled", "run_dir=r")
    verdict = from_the_start(azero, "random")["verdicts"][0]
    assert verdict["as_first"]["beatable"] is verdict["as_second"]["beatable"] is False
    last = json_lines("r/metrics.jsonl")[-1]
    assert (last["table/states"], last["table/unseen_share"]) == (627, 0)  # 765 less 138 final


def test_the_table_stops_at_its_limit_on_a_board_that_it_cannot_learn(azero):
    limits = ["q_learning.max_states=500", "q_learning.symmetries=false", "budget.iterations=2"]
    azero("train", *SMALL, "learner=q_learning", "boards=[6x6k4]", *limits, "run_dir=r")
    last = json_lines("r/metrics.jsonl")[-1]
    assert last["table/states"] == 500 and last["table/unseen_share"] > 0.8
    assert "plays only 6x6k4" in azero("arena", "players=[r]", "boards=[3x3]", status=2).err


def test_reinforce_learns_on_a_9_18_9_perceptron(azero):
    azero("train", *TINY, "learner=reinforce", "gate=off", "budget.iterations=25", "run_dir=r")
    weights = Checkpoint.load(Path("r")).weights
    assert (weights["0.weight"].shape, weights["2.weight"].shape) == ((18, 9), (9, 18))
    assert from_the_start(azero, "random")["matches"][0]["score"] > 0.8


def test_ppo_learns_both_seats_logs_and_stops_early(azero):
    settings = ["ppo.opponent=random", "ppo.stop_reward=0.6", "ppo.tensorboard=true"]
    azero("train", *TINY, "learner=ppo", *settings, "run_dir=r")
    last = json_lines("r/metrics.jsonl")[-1]
    assert last["evaluation/reward"] >= 0.6 and last["evaluations"] < 100_000
    assert (
        last["monitor/episodes"]
        == len(max(Path("r/monitor").iterdir()).read_text().splitlines()) - 2
    )
    assert list(Path("r/tensorboard").glob("events*"))
    match = from_the_start(azero, "random")["matches"][0]
    assert all(
        match[seat]["wins"] > 1.5 * match[seat]["losses"] for seat in ("as_first", "as_second")
    )


def test_without_the_extra_ppo_prints_the_install_command(azero, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    monkeypatch.delitem(sys.modules, "azero.learners.classic.ppo_learner", raising=False)
    assert 'pip install ".[rl]"' in azero("train", "learner=ppo", status=2).err


@pytest.mark.parametrize("learner", ["q_learning", "reinforce", "ppo"])
def test_each_resumes_exactly_and_plays_any_game(azero, monkeypatch, learner):
    command = ["train", *SMALL, f"learner={learner}", "game=othello", "boards=[4x6]"]
    command += ["budget.iterations=2", "ppo.opponent=rules", "ppo.evaluation_games=4"]
    azero(*command, "run_dir=whole")
    commit = loop.commit

    def interrupted(*arguments):
        commit(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "commit", interrupted)
        azero(*command, "run_dir=parts", status=130)
    azero(*command, "run_dir=parts")
    assert_same_run("whole", "parts")
    assert "best line" in azero("analyze", "player=parts").out


@pytest.mark.parametrize("recipe", ["experiment=reinforce_classic", "learner=ppo"])
def test_divergence_stops_the_run(azero, recipe):
    wild = ["reinforce.lr=1e30", "ppo.lr=1e37", "budget.iterations=3", "run_dir=r"]
    error = azero("train", *SMALL, recipe, *wild, status=1).err
    assert "no longer a finite number" in error and re.search("net.channels=8.* no effect", error)
    assert Checkpoint.load(Path("r/latest.safetensors")).weights
