"""Games that one seat opens badly on purpose."""

from pathlib import Path

import numpy as np
import pytest

from azero.games.trajectory import BLUNDER, Samples, Trajectory
from azero.learners.alphazero.replay.targets import Targets
from azero.net.heads.count import FinalCount
from azero.net.heads.value import blended_outcome
from azero.net.heads.wdl import WinDrawLoss
from tests.helpers import TINY, game_of, row_count, settled, state_of
from tests.learners.test_selfplay import play

OTHELLO = game_of("4x4", "othello")


def othello_games(**selfplay):
    selfplay = {"games": 64, "moves": 16, "opening_plies": 0} | selfplay
    return play(OTHELLO, 4, selfplay=selfplay, search={"simulations": 4})[1]


def test_one_seat_blunders_in_the_given_share_of_games_up_to_the_given_ply():
    games = othello_games(blunder_games=0.4, blunder_plies=5)
    seats = []
    for played in games:
        if played.blunders.any():
            seats.append(played["mover"][played.blunders][0])
            due = (played["mover"] == seats[-1]) & (played["ply"] < 5)
            assert np.array_equal(played.blunders, due)
    assert np.bincount(seats) / len(games) == pytest.approx([0.2, 0.2], abs=0.04)
    assert not any(BLUNDER in played.samples for played in othello_games())


def test_a_blunder_is_the_move_that_the_network_likes_least(azero):
    """A strong network blunders a draw away, but still learns that the start is level."""
    azero(
        *("train", "init_from=tictactoe", "budget.iterations=1", "budget.until_perfect=false"),
        *("search.forced_moves=false", "selfplay.opening_plies=0", "selfplay.blunder_games=1"),
        *("gate=off", "probe.every=0", "summary_games=0", "workers=1", "run_dir=r"),
    )
    (path,) = Path("r/replay").glob("*.npz")
    with np.load(path) as stored:
        samples = {name.partition("/")[2]: stored[name] for name in stored if "/" in name}
    blunders = samples[BLUNDER]
    assert samples["outcome"][blunders].mean() < -0.9
    assert samples["outcome"][~blunders].mean() > 0.9
    assert abs(samples["value"][samples["ply"] == 0]).max() < 0.5


def test_value_targets_stop_at_a_blunder():
    samples = Samples(
        mover=np.array([0, 1, 0, 1]),
        search_value=np.float32([0.2, -0.6, 0.8, -1.0]),
        planned_blunder=np.array([False, True, False, False]),
    )
    trajectory = Trajectory(game_of("3x3"), samples, None, np.float32([1, -1]), 1)
    assert blended_outcome(trajectory, 0.5) == pytest.approx([0.4, -0.6, 0.9, -1])
    assert blended_outcome(trajectory, 1.0) == pytest.approx([0.6, -0.6, 1, -1])


def test_the_end_teaches_nothing_before_the_last_blunder():
    for played in othello_games(blunder_games=1, blunder_plies=4):
        last = np.flatnonzero(played.blunders)[-1]
        after = np.arange(len(played)) > last
        assert np.array_equal(FinalCount().targets(played)["counted"], after)
        assert np.array_equal(WinDrawLoss(1, 0.5).targets(played)["wdl"] >= 0, after)


def test_the_forced_weight_falls_on_positions_with_a_win_or_a_block():
    game = game_of("3x3")
    lines = ["", "b2", "a1 b1 a2", "a1 b1 a2 b2"]
    states = np.concatenate([state_of(game, line) for line in lines])
    samples = Samples(states=states, mover=np.array([0, 1, 1, 0]), search_value=np.zeros(4))
    trajectory = Trajectory(game, samples, None, np.float32([1, -1]), 1)
    weighted = Targets(settled("replay.forced_weight=7"))(trajectory)
    assert weighted["weight"].tolist() == [1, 1, 7, 7]
    assert "weight" not in Targets(settled(""))(trajectory)


@pytest.mark.parametrize("more", ["net.extra_heads=[wdl]", "learner=muzero"])
def test_a_run_with_blunders_trains_and_resumes(azero, more):
    azero("train", *TINY, more, "selfplay.blunder_games=0.5", "budget.iterations=1", "run_dir=r")
    azero("train", "run_dir=r", "budget.iterations=2", "workers=1")
    assert row_count("r") == 2


def test_a_game_with_dice_is_refused(azero):
    pytest.importorskip("pyspiel")
    refused = azero("train", "game=openspiel:pig", "selfplay.blunder_games=0.2", status=2)
    assert "Drop selfplay.blunder_games" in refused.err


@pytest.mark.parametrize(("game", "warned"), [("openspiel:clobber", True), ("othello", False)])
def test_a_weight_for_forced_moves_does_nothing_in_a_game_without_them(azero, game, warned):
    pytest.importorskip("pyspiel")
    shown = azero("train", f"game={game}", "replay.forced_weight=50", "--cfg", "job")
    assert ("replay.forced_weight=50 has no effect" in shown.err) == warned
