import json
from pathlib import Path

import pytest

from tests.helpers import TINY

BENCH = ["bench", *TINY, "experiment=connect4", "seconds=0.01", "out=deep/b.json"]


def figures():
    return json.loads(Path("deep/b.json").read_text())


def test_without_shortcuts_every_move_takes_every_simulation(azero):
    shown = azero(*BENCH, "search.forced_moves=false", "search.solver=false").out
    found = figures()
    assert f"{found['moves_per_second']:,.0f}" in shown
    assert found["moves_per_second"] == found["all_moves_per_second"]
    assert found["simulations_per_second"] == pytest.approx(4 * found["moves_per_second"])
    assert 0 < found["evaluations_per_second"] <= 5 * found["moves_per_second"]
    shares = found["time_share"].values()
    assert min(shares) > 0 and sum(shares) == pytest.approx(1)


def test_the_cpu_time_is_shown(azero):
    shown = azero(*BENCH).out
    assert f"CPU time: {figures()['cpu_seconds']:.1f} s" in shown
    assert figures()["cpu_seconds"] > 0


def test_forced_and_proven_moves_do_not_count_as_searched(azero):
    azero(*BENCH, "selfplay.games=64")
    assert figures()["moves_per_second"] < 0.95 * figures()["all_moves_per_second"]
    assert not Path("runs").exists()


def test_only_a_benchs_figures_are_replaced(azero):
    azero(*BENCH)
    azero(*BENCH)
    Path("deep/b.json").write_text('{"iteration": 1}')
    azero(*BENCH, status=2)
    assert figures() == {"iteration": 1}


@pytest.mark.parametrize(
    ("bad", "named"),
    [("seconds=0", "seconds"), ("learner=ppo", "learner=ppo"), ("out=.", "no plain file")],
)
def test_bad_input_is_named(azero, bad, named):
    assert named in azero(*BENCH, bad, status=2).err
