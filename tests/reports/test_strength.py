"""By default, a report ranks runs by the games of their checkpoints."""

import math
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from azero.games.catalog import GameConfig
from azero.net.checkpoint import Checkpoint, Description
from azero.reports.comparison.tournament import NAME, read_records
from tests.helpers import ROOT, TINY, json_lines
from tests.reports.invented import csv_rows, invent

KNOWN = """
import numpy as np
from azero import Agent, Learner, ScoredGame

class Guess(ScoredGame):
    "Each seat in turn picks a number from 0 to 9, and gets that many points."
    action_planes, extra_actions, return_scale, usual_boards = 0, 10, 9, ("1x1",)

    def __init__(self, board, seats):
        super().__init__(board)
        self.seats = seats

    def start(self):
        return np.zeros(1 + self.seats, np.int8)

    def to_move(self, state):
        return int(state[0]) % self.seats

    def legal(self, state):
        return np.ones(10, bool)

    def step(self, state, action):
        after = state.copy()
        after[0], after[1 + self.to_move(state)] = state[0] + 1, action
        return after

    def over(self, state):
        return state[0] == self.seats + 8

    def returns(self, state):
        return state[1:] * self.over(state)

    def encode(self, state):
        return state / 9

class Player(Agent):
    def __init__(self, weights):
        self.skill = weights["skill"][0]

    def act(self, game, states, rng, history=None):
        return np.where(rng.random(len(states)) < self.skill, 9, 0)

class Known(Learner):
    player = Player
"""
TRUST = "trust=[known.Guess,known.Known]"


@pytest.fixture
def known(monkeypatch):
    """Invent runs whose players pick the best move with a known probability."""
    Path("known.py").write_text(KNOWN)
    monkeypatch.delitem(sys.modules, "known", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def group(blocks, skills, seats=2, seeds=range(3)):
        game = GameConfig.parse({"_target_": "known.Guess", "seats": seats})
        for seed in seeds:
            folder = Path(f"runs/{blocks}-{seed}")
            invent(str(folder), [0, 0, 1 - skills[-1]], {"net.blocks": blocks, "seed": seed}, 10)
            (folder / "checkpoints").mkdir()
            names = "initial", "checkpoints/000001", "checkpoints/000002", "latest"
            for iteration, (name, skill) in enumerate(zip(names, skills, strict=True)):
                about = Description(
                    learner="known.Known",
                    game=game,
                    boards=["1x1"],
                    network=None,
                    iteration=iteration,
                )
                weights = {"skill": np.array([skill, blocks, seed, iteration])}
                Checkpoint(about, weights).save(folder / f"{name}.safetensors")

    return group


@pytest.fixture
def report(azero, monkeypatch):
    """Return what the command prints, and its table. Drawing would take most of the time."""
    made = []
    monkeypatch.setattr("azero.cli.report.write_page", lambda own, *_: made.append(own) or [])

    def call(*words):
        result = azero("report", "runs", "workers=1", "device=cpu", *words)
        return result, {row["group"]: row for row in made[-1].tables["-table"]}

    return call


def stored_games():
    return sum(2 * len(own.results) for run in Path("runs").iterdir() for own in read_records(run))


def test_the_lead_is_the_true_one_whatever_the_probe_said(known, report):
    known(2, [0.0, 0.2, 0.35, 0.5])
    known(3, [0.0, 0.8, 0.9, 0.9])
    (out, _), rows = report(TRUST, "games=160")
    score = 0.5 + (0.9 - 0.5) / 2
    truth, row = 400 * math.log10(score / (1 - score)), rows["net.blocks=2"]
    assert list(rows) == ["net.blocks=3", "net.blocks=2"] and row["standing"] == "behind"
    assert 0 < row["behind_by_low"] < truth < row["behind_by_high"] < 2 * truth
    assert rows["net.blocks=3"]["learned"] == "yes" and "net.blocks=3 wins" in out
    assert rows["net.blocks=3"]["sooner_by_time"] == pytest.approx(30 / 6, rel=0.4)


def test_a_game_for_one_is_ranked_by_its_return(known, report):
    known(2, [0.1, 0.1, 0.1, 0.1], seats=1)
    known(3, [0.1, 0.6, 0.8, 0.8], seats=1)
    (out, _), rows = report(TRUST, "games=64")
    assert [row["at_the_end"] for row in rows.values()] == pytest.approx([7.2, 0.9], abs=0.6)
    assert [(row["standing"], row["learned"]) for row in rows.values()] == [
        ("first", "yes"),
        ("behind", "no"),
    ]
    assert (
        out.startswith("Mean return") and "of which 0 are new" in report(TRUST, "games=64")[0].out
    )


def test_a_network_plays_half_of_a_game_for_one_without_search(azero, report):
    azero("train", *TINY, "game=openspiel:catch", "budget.iterations=1", "gate=off", "run_dir=runs")
    (out, _), both = report("games=240")
    halves = [report("games=240", f"simulations={n}")[1]["all"]["at_the_end"] for n in (0, 8)]
    assert "8 simulations of puct with no aids in half of the games, and else no search" in out
    assert abs(halves[0] - halves[1]) > 0.7
    assert both["all"]["at_the_end"] == pytest.approx(np.mean(halves), abs=0.2)


def test_a_second_report_plays_only_what_is_new(known, report):
    known(2, [0.1, 0.2, 0.3, 0.4], seeds=[0, 1])
    known(3, [0.1, 0.6, 0.8, 0.8], seeds=[0, 1])
    _, first = report(TRUST, "games=16")
    before = stored_games()
    (out, _), again = report(TRUST, "games=16")
    assert stored_games() == before and f"{before} games, of which 0 are new" in out
    for name, row in first.items():
        assert again[name]["at_the_end"] == pytest.approx(row["at_the_end"])

    known(3, [0.1, 0.6, 0.8, 0.8], seeds=[2])
    report(TRUST, "games=16")
    assert 0 < stored_games() - before < before / 2

    Path("runs/2-0", NAME).write_text('{"format_version": 1, "condi')
    assert "of which 0 are new" not in report(TRUST, "games=16")[0].out
    Path("known.py").write_text(KNOWN + "EDITED = True\n")
    before, out = stored_games(), report(TRUST, "games=16")[0].out
    assert f"{stored_games() - before} games, of which {stored_games() - before} are new" in out


def test_what_cannot_play_is_said_and_no_winner_is_named(known, report):
    known(2, [0.1, 0.1, 0.1, 0.1], seeds=[0, 1])
    known(3, [0.1, 0.6, 0.8, 0.9], seeds=[0, 1])
    (out, _), rows = report()
    assert "No winner is named" in out and TRUST in out and "known" not in sys.modules
    assert {row["standing"] for row in rows.values()} == {"not rated"}

    known(4, [0.1, 0.6, 0.8, 0.9], seeds=[0])
    Path("runs/4-0/latest.safetensors").write_bytes(b"damaged")
    (out, _), rows = report("game._target_=known.Guess", "learner=known.Known", "games=16")
    assert "No winner is named" in out and "latest.safetensors" in out and "wins" not in out
    assert rows["net.blocks=4"]["standing"] == "not rated"


def test_a_run_that_does_not_fit_the_board_leaves_the_others_rated(report):
    for name in ("two_boards", "q_learning"):
        shutil.copytree(ROOT / "tests/fixtures/release1/runs" / name, f"runs/{name}")
    (out, _), rows = report("boards=[4x4]", "games=16")
    assert [row["standing"] for row in rows.values()] == ["first", "not rated"]
    assert f"{Path('runs/q_learning')} cannot play" in out


def test_runs_of_other_rules_are_not_comparable(known, report):
    known(2, [0.1, 0.2, 0.3, 0.4], seeds=[0])
    known(3, [0.1, 0.2, 0.3, 0.4], seeds=[0])
    known(4, [0.1, 0.2, 0.3, 0.4], seeds=[0], seats=3)
    _, rows = report(TRUST, "games=16")
    assert [row["standing"] for row in rows.values()] == [
        "first",
        "too few seeds",
        "not comparable",
    ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("baseline=net.blocks=7", "The groups are net.blocks=1, "),
        ("figure=strenght-time", "strength-time?"),
    ],
)
def test_a_mistake_is_refused_before_any_game(azero, known, given, words):
    known(2, [0.1, 0.2, 0.3, 0.4], seeds=[0])
    known(1, [0.1, 0.2, 0.3, 0.4], seeds=[0])
    err = azero("report", "runs", TRUST, given, "out=a.pdf", status=2).err
    assert words in err and not stored_games()


def test_a_network_that_learned_nothing_is_behind(azero, open_page):
    learns = [
        "selfplay.games=64",
        "trainer.reuse=8",
        "budget.iterations=6",
        "gate=off",
        "probe.every=0",
    ]
    azero("train", "-m", *TINY, *learns, "optimizer.lr=1e-9,0.008", "seed=0,1,2", "run_dir=s")
    out = azero(
        "report", "s", "games=160", "metrics=strength", "workers=1", "device=cpu", "out=o"
    ).out
    rows = [
        (row["group"], row["standing"], row["learned"]) for row in csv_rows("o/report-table.csv")
    ]
    assert rows[1] == ("optimizer.lr=1e-09", "behind", "no") and rows[0][2] != "no"
    assert "in_a_row 3x3k3, with 8 simulations of puct with no aids" in out
    axes = {row["axis"] for row in csv_rows("o/report.csv") if row["metric"] == "strength"}
    assert axes == {"time/seconds", "evaluations", "flops"}
    page = open_page("o/report.html")
    assert page.inner_text("#verdict").startswith("optimizer.lr=0.008 wins")
    assert "Elo above random play, by FLOPs" in page.inner_text("body")


def test_stored_matches_are_not_played_again(report):
    shutil.copytree(ROOT / "tests/fixtures/format3/run", "runs/a")
    shutil.copy(ROOT / "tests/fixtures/format3" / NAME, "runs/a")
    games = sum(2 * len(own["results"]) for own in json_lines(Path("runs/a", NAME)))
    assert f"{games} games, of which 0 are new" in report("games=16")[0].out
