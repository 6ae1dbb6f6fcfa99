"""Defaults that depend on other settings, and runs that began under other defaults."""

from pathlib import Path

import pytest
import yaml

from azero.base.settings import flatten
from tests.helpers import TINY, row_count, settled

SEARCH = "search.simulations", "search.candidates"
OPTIMIZER = "optimizer.name", "optimizer.weight_decay"
FOR_TICTACTOE = "replay.by_position", "selfplay.opening_plies"


@pytest.mark.parametrize(
    ("overrides", "keys", "due"),
    [
        ("", (*SEARCH, *OPTIMIZER, *FOR_TICTACTOE), [16, 8, "muon", 0.05, True, 8]),
        ("game=hex budget.iterations=5", SEARCH, [8, 4]),
        ("search.simulations=12", SEARCH, [12, 6]),
        ("game=hex schedule.simulations=[4,64] budget.iterations=5", SEARCH, [8, 8]),
        ("search.simulations=64 search.candidates=3", SEARCH, [64, 3]),
        ("game=hex search=puct budget.iterations=5", SEARCH, [8, 4]),
        ("search=puct search.simulations=8", SEARCH[:1], [8]),
        (
            "recipe=alphazero",
            (SEARCH[0], *OPTIMIZER, *FOR_TICTACTOE),
            [16, "adamw", 0.05, False, 0],
        ),
        ("optimizer._target_=torch.optim.SGD", OPTIMIZER[1:], [0.05]),
        ("optimizer.name=adamw optimizer.weight_decay=0.05", OPTIMIZER, ["adamw", 0.05]),
        ("game=connect4", FOR_TICTACTOE, [False, 6]),
        ("boards=[5x5k4] replay.by_position=true", FOR_TICTACTOE, [True, 6]),
    ],
)
def test_cfg_shows_what_the_run_takes(azero, overrides, keys, due):
    shown = yaml.safe_load(azero("train", *overrides.split(), "--cfg", "job").out)
    taken = settled(overrides).model_dump()
    assert [flatten(shown)[key] for key in keys] == [flatten(taken)[key] for key in keys] == due


@pytest.mark.parametrize(
    ("overrides", "counts"),
    [
        ("", True),
        ("recipe=alphazero", False),
        ("learner=muzero", False),
        ("init_from=othello6", False),
    ],
)
def test_othello_is_counted_unless_that_would_change_what_was_asked_for(overrides, counts):
    config = settled(f"game=othello {overrides}")
    assert config.net.final_count == counts


def test_a_run_keeps_its_values_where_its_shipped_experiment_now_has_others(azero):
    command = ["train", *TINY, "run_dir=r"]
    azero(*command, "experiment=connect4", "loss.value_weight=1", "budget.iterations=1")
    azero(*command, "experiment=connect4", "budget.iterations=2")
    stored = yaml.safe_load(Path("r/config.yaml").read_text())
    assert row_count("r") == 2 and stored["loss"]["value_weight"] == 1
    for other in "experiment=gomoku6", "recipe=alphazero", "loss.value_weight=2":
        assert other in azero(*command, other, status=2).err


def test_the_users_own_tictactoe_beats_what_azero_fitted_to_its_own(azero):
    Path("experiment").mkdir()
    Path("experiment/tictactoe.yaml").write_text("boards: [3x3]\noptimizer: {lr: 0.001}\n")
    shown = yaml.safe_load(azero("train", "experiment=tictactoe", "--cfg", "job").out)
    assert shown["optimizer"]["lr"] == 0.001
