"""The defaults that follow the budget."""

import re

import numpy as np
import pytest

from azero.learners.alphazero.scaling import DEPTHS, SIZES
from benchmarks.programs.large_machine import settings_on
from tests.helpers import ROOT

KEYS = (
    *("net.blocks", "net.channels", "trainer.batch_size", "optimizer.lr", "selfplay.moves"),
    *("trainer.average", "search.simulations", "replay.growth", "trainer.reuse"),
)


def chosen(overrides, cores=2):
    values = settings_on(cores, "cpu", overrides).flat()
    return {key: values[key] for key in KEYS}


def test_the_guide_has_the_tables():
    guide = (ROOT / "docs/guides/training.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|((?: (?:[\d,. ]+|none) \|)+)$", guide, re.MULTILINE)
    numbers = [[float(n) for n in re.findall(r"[\d.]+", row.replace(",", ""))] for row in rows]
    assert numbers == [np.hstack(row).tolist() for row in (*SIZES, *DEPTHS)]


def test_a_longer_run_gets_a_larger_network_and_a_deeper_search():
    short, long = (chosen(f"game=go budget.minutes={minutes}") for minutes in (0.5, 240))
    assert (short["net.blocks"], short["net.channels"], short["search.simulations"]) == (2, 32, 8)
    assert all(long[key] > short[key] for key in KEYS if key != "optimizer.lr")
    assert long["optimizer.lr"] < short["optimizer.lr"]


def test_a_game_with_fewer_moves_is_searched_more_deeply():
    go, othello = (chosen(f"game={game} budget.minutes=1") for game in ("go", "othello"))
    assert go["search.simulations"] < othello["search.simulations"]


def test_the_first_limit_counts_and_only_minutes_depend_on_the_machine():
    counted = "game=go budget.evaluations=50000000"
    assert chosen(counted) == chosen(counted, cores=64) == chosen(f"{counted} budget.minutes=999")
    assert chosen(f"{counted} budget.iterations=3") == chosen("game=go budget.minutes=0.1")
    assert chosen("game=go budget.minutes=10", cores=8) == chosen("game=go budget.minutes=20")


@pytest.mark.parametrize("key", ["net.channels", "search.simulations", "trainer.batch_size"])
def test_a_value_that_is_given_stays_and_changes_no_other(key):
    run = "game=othello budget.minutes=60"
    assert chosen(f"{run} {key}=80") == chosen(run) | {key: 80}


@pytest.mark.parametrize("run", ["boards=[4x4]", "game=connect4 learner=muzero"])
def test_a_tiny_board_and_muzero_keep_the_smallest_network(run):
    values = chosen(f"{run} budget.minutes=600")
    assert (values["net.blocks"], values["net.channels"]) == (2, 32)


def test_the_batch_stays_within_a_limit_that_is_given():
    run = "game=go budget.minutes=60 trainer.max_batch_size=160"
    assert chosen(run)["trainer.batch_size"] == 160


def test_the_simulations_rise_over_a_run():
    schedule = settings_on(2, "cpu", "game=go budget.minutes=5").schedule.simulations
    assert schedule == sorted(schedule) and schedule[0] < schedule[-1]


@pytest.mark.parametrize(
    "run",
    [
        "game=go search.simulations=16",
        "experiment=gomoku8",
        "game=connect4 learner=muzero",
        "init_from=go9",
    ],
)
def test_some_runs_keep_to_one_number_of_simulations(run):
    assert settings_on(2, "cpu", f"{run} budget.minutes=5").schedule.simulations == []
