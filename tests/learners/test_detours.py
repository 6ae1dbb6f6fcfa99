"""Detours, in which self-play repeats a random action."""

from types import SimpleNamespace

import numpy as np
import pytest

from azero import Board
from azero.learners.alphazero.selfplay.detours import with_detours
from tests.helpers import settled
from tests.learners.test_selfplay import play
from tests.toys import Treadmill, Wager

OWN = 9


def taken(share, progress=0.0, seed=0):
    """Return [games, plies]: the actions of games that would always play OWN."""
    game = Treadmill(Board(1, 1))
    ids, plies = (grid.ravel() for grid in np.mgrid[:2000, :64])
    states = game.start_batch(len(ids))
    turn = SimpleNamespace(game=game, states=states, ids=ids, plies=plies, progress=progress)
    legal = np.tile([2, 5, -1], (len(ids), 1))
    return with_detours(np.full(len(ids), OWN), legal, turn, share, seed).reshape(2000, 64)


@pytest.mark.parametrize(("progress", "due"), [(0, 0.1), (0.5, 0.05), (1, 0)])
def test_they_take_a_falling_share_of_the_steps_and_any_legal_action(progress, due):
    actions = taken(0.1, progress)
    assert set(actions.ravel()) <= {2, 5, OWN}
    assert [(actions == action).mean() for action in (2, 5)] == pytest.approx([due / 2] * 2, 0.25)


def test_some_are_long_and_some_games_have_none():
    actions = taken(0.3)
    assert 0.01 < (actions[:, :32] == 5).all(axis=1).mean() < 0.04
    assert (actions == OWN).all(axis=1).mean() > 0.15
    assert np.array_equal(actions, taken(0.3)) and not np.array_equal(actions, taken(0.3, seed=1))


def test_self_play_marks_them_and_leaves_the_dice_alone():
    selfplay = {"games": 64, "moves": 8, "opening_plies": 0, "detours": 1.0}
    games = play(Wager(Board(1, 1)), 1, selfplay=selfplay, search={"simulations": 2})[1]
    marked = np.concatenate([played.blunders for played in games])
    dice = np.concatenate([played.game.by_chance(played["states"]) for played in games])
    assert dice.any() and marked.any() and not marked[dice].any()


def test_only_an_environment_has_them_by_default(azero):
    assert settled("game=gymnasium:CartPole-v1").selfplay.detours == 0.3
    assert not settled("game=gymnasium:CartPole-v1 recipe=alphazero").selfplay.detours
    assert not settled("game=tests.toys.Treadmill").selfplay.detours
    assert "Drop selfplay.detours" in azero("train", "selfplay.detours=0.1", status=2).err
