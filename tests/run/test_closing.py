"""A run says whether it learned, and under which conditions each score was made."""

import json
import shutil
from pathlib import Path

import pytest

from azero.run.tracking.summary import Summary
from tests.helpers import ROOT, TINY, json_lines

SHORT = ["train", *TINY, "summary_games=2", "probe.every=0", "run_dir=r"]
LEARNS = ["selfplay.games=64", "trainer.reuse=8", "budget.iterations=6"]


def summary():
    return Summary.load(Path("r"))


@pytest.mark.parametrize(
    ("rate", "sentence"), [("1e-9", "It did not learn."), ("0.004", "It learned.")]
)
def test_a_run_says_whether_it_learned_in_the_terminal_and_on_its_page(azero, rate, sentence):
    out = azero(*SHORT, *LEARNS, f"optimizer.lr={rate}").out
    page = Path("r/report.html").read_text()
    assert out.index(sentence) < out.index("The best player is from")
    assert page.index(sentence) < page.index("<table")
    assert (summary().best_iteration > 0) == summary().learning.learned
    for text in (out, page):
        assert "With 64 simulations of puct with the solver and forced moves: best." in text
        assert "balanced, 2 moves, drawn under perfect play" in text
    assert summary().matches[2].players[1] == "minimax" and summary().matches[2].wins == 0


@pytest.mark.parametrize(
    ("given", "learned"),
    [
        (["learner=q_learning", "budget.iterations=3"], True),
        (["learner=reinforce", "budget.iterations=12"], True),
        (["learner=reinforce", "budget.iterations=2", "reinforce.lr=1e-9"], False),
    ],
)
def test_the_classic_learners_say_so_too(azero, given, learned):
    out = azero(*SHORT, "gate=off", *given).out
    assert summary().learning.learned == learned and "simulations" not in out


OWN_LEARNER = """
import numpy as np
from azero import Agent
from azero.learners.learner import Learner

class Player(Agent):
    def __init__(self, weights):
        self.skilled = weights["skill"][0] > 0

    def act(self, game, states, rng, history=None):
        return (game.rule_moves(states) if self.skilled else game.survey(states).moves).argmax(1)

class Sudden(Learner):
    player, skill = Player, 0.0

    def learn(self, iteration):
        self.skill = 1.0
        return {}

    def weights(self):
        return {"skill": np.array([self.skill])}
"""


def test_a_users_learner_is_measured_against_its_own_start_after_resuming_too(azero):
    Path("sudden.py").write_text(OWN_LEARNER)
    for iterations in (1, 2):
        out = azero(*SHORT, "learner=sudden.Sudden", f"budget.iterations={iterations}").out
        assert "It learned." in out and "against its untrained self" in out


def test_what_a_run_was_given_does_not_count_as_learned(azero):
    given = [key for key in SHORT if not key.startswith("net.")]
    out = azero(
        *given, "init_from=tictactoe", "optimizer.lr=1e-9", "budget.iterations=1", "gate=off"
    ).out
    assert "It did not learn." in out and "the checkpoint that it started from" in out


def test_the_plain_recipe_is_measured_without_aids_and_on_unseen_positions(azero):
    plain = ["recipe=alphazero", "gate.enabled=true", "probe.every=1", "boards=[4x4]"]
    out = azero(*SHORT, *plain, "budget.iterations=1").out
    (row,) = json_lines("r/metrics.jsonl")
    assert row["probe/search"] == row["gate/search"] == "2 simulations of puct with no aids"
    assert summary().findings()["closing/4x4k4/rules/search"].endswith("puct with no aids")
    assert "solver" not in out and "positions, which chose no checkpoint." in out


@pytest.mark.parametrize(
    ("stored", "headline"),
    [("release1/runs/two_boards", "No closing match has tested"), ("format2", "It learned.")],
)
def test_a_stored_summary_opens_whole(stored, headline):
    folder = ROOT / "tests/fixtures" / stored
    then, now = json.loads((folder / "summary.json").read_text()), Summary.load(folder)
    assert now.headline.startswith(headline)
    assert [match.score for match in now.matches] == [match["score"] for match in then["matches"]]


@pytest.mark.parametrize(
    ("name", "control"), [("two_boards", "untrained"), ("reinforce", "random")]
)
def test_a_run_without_its_first_player_gets_a_stand_in(azero, name, control):
    shutil.copytree(ROOT / "tests/fixtures/release1/runs" / name, "r")
    azero("train", "run_dir=r", "budget.iterations=4", "summary_games=2", "workers=1")
    assert summary().learning.matches[0].players[1] == control


VALUES_ONLY = """
import torch
from azero import Callback

class BlindPolicy(Callback):
    def after_iteration(self, run):
        with torch.no_grad():
            for name, weight in run.network.named_parameters():
                if "policy" in name:
                    weight.zero_().requires_grad_(False)
"""


def test_a_gain_that_only_search_shows_counts_as_learned(azero):
    Path("blind.py").write_text(VALUES_ONLY)
    blind = [
        "callbacks=[blind.BlindPolicy]",
        "gate=off",
        "budget.iterations=1",
        "optimizer.lr=1e-9",
    ]
    azero(*SHORT, *blind, "run_dir=start")
    out = azero(
        *SHORT, *blind, *LEARNS, "optimizer.lr=0.008", "init_from=start/latest.safetensors"
    ).out
    assert "It learned. With 16 simulations of puct with no aids" in out
    assert "The table counts the 200 single games." in out
