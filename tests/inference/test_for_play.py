"""A player's evaluator: on several cores, and where its options do not apply."""

import numpy as np
import pytest

import azero
from azero.base.errors import InputError
from azero.games.positions import random_positions
from azero.inference.load import load_for_play


@pytest.fixture(scope="module")
def player():
    return azero.load_player("gomoku8:0")


def evaluator_of(player, device="cpu", quantise=False, threads=1):
    options = {"quantise": quantise, "threads": threads, "forced_moves": False}
    return load_for_play(player._agent.checkpoint, player.game, device, (), **options)


@pytest.mark.parametrize("count", [1, 8, 13])
def test_three_cores_answer_as_one_does(player, count):
    states = random_positions(player.game, np.full(count, 5), np.random.default_rng(0)).states
    shared = evaluator_of(player, threads=3)
    assert shared.threads == 3
    for ours, expected in zip(shared(states), evaluator_of(player)(states), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("option", [{"quantise": True}, {"threads": 2}])
def test_the_options_of_a_cpu_are_refused_on_a_gpu(player, option):
    with pytest.raises(InputError, match="Add device=cpu"):
        evaluator_of(player, "cuda:0", **option)
