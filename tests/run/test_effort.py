"""Judging and self-play are sized by the game, the budget and the machine."""

import shutil

import pytest

from azero.agents.baselines import baselines_for
from azero.games.catalog import make_games
from azero.run.evaluation.effort import closing_effort
from azero.run.state import Progress, State
from tests.helpers import EXAMPLES, TINY, game_of, json_lines, settled


def effort(overrides, given=()):
    config = settled(overrides)
    progress = Progress("", seconds=60 * config.budget.minutes, given=list(given))
    return closing_effort(
        State(config, progress, {}, {}, {}, {}), make_games(config.game, config.boards)
    )


@pytest.mark.parametrize(
    ("name", "board", "baselines"),
    [
        ("in_a_row", "3x3", "rules minimax"),
        ("in_a_row", "15x15k5", "rules minimax:2"),
        ("othello", "8x8", "rules minimax:2"),
        ("hex", "7x7", "rules minimax:2"),
        ("hex", "11x11", "rules"),
        ("go", "19x19", "rules"),
    ],
)
def test_baselines_are_those_that_a_game_can_afford(name, board, baselines):
    assert baselines_for(game_of(board, name)) == baselines.split()


def test_a_large_game_in_python_meets_only_random(azero):
    shutil.copy(EXAMPLES / "hex.py", ".")
    assert settled("game=hex.Hex boards=[5x5]").probe.opponents == ["rules", "minimax:2"]
    assert settled("game=hex.Hex boards=[9x9]").probe.opponents == ["random"]


def test_the_probe_follows_the_game_alone_and_keeps_what_is_set():
    small, large = settled("game=connect4").probe, settled("game=go boards=[19x19]").probe
    assert (small.games, small.every) == (48, 10) and large.games < 16
    assert settled("game=go boards=[19x19] net.channels=64 budget.minutes=600").probe == large
    typed = settled("game=go boards=[19x19] probe.games=48 probe.opponents=[minimax:2]").probe
    assert (typed.games, typed.opponents) == (48, ["minimax:2"])


def test_the_closing_shrinks_only_for_a_short_run_of_a_long_game():
    for overrides in ("experiment=gomoku6", "game=go boards=[19x19] budget.minutes=600"):
        full = effort(overrides)
        assert (full.summary_games, full.summary_simulations, full.gate.max_pairs) == (40, 64, 200)
    short = "game=go boards=[19x19] budget.minutes=1"
    assert effort(short).summary_games == 4 and effort(short).gate.max_pairs < 30
    kept = effort(short, given=["summary_games", "gate.max_pairs"])
    assert (kept.summary_games, kept.summary_simulations, kept.gate.max_pairs) == (40, 64, 200)


def test_another_game_does_not_get_tictactoes_budget():
    budget = settled("game=go").budget
    assert (budget.minutes, budget.iterations) == (10, None)
    assert settled("").budget.iterations == 300


def test_a_short_run_of_a_long_game_begins_with_few_games():
    assert settled("game=go boards=[19x19] budget.minutes=1").selfplay.first_games < 10
    assert settled("experiment=go9").selfplay.games_in(1) == 32


def test_no_sample_leaves_the_window_before_it_could_be_trained_on(azero):
    tight = "replay.start=1", "replay.growth=0", "gate=off", "probe.every=0", "budget.iterations=2"
    azero("train", *TINY, *tight, "run_dir=r")
    first, second = json_lines("r/metrics.jsonl")
    assert second["replay/window"] == second["replay/samples"] - first["replay/samples"] > 1
