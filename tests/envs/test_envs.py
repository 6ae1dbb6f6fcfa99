import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from azero import Board
from azero.envs import gymnasium_env, pettingzoo_env
from tests.toys import Pile

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # advice, such as on infinite boxes
GAMES = pytest.mark.parametrize("game", ["in_a_row", "connect4", "othello", Pile(Board(3, 3))])


@GAMES
def test_gymnasiums_check(game):
    env = gymnasium.make("azero/Game-v0", game=game, opponent="rules", render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    board = env.unwrapped.game.board
    assert env.render().shape == (40 * board.height, 40 * board.width, 3)


@GAMES
def test_pettingzoos_check(game):
    env = pettingzoo_env(game, render_mode="ansi")
    api_test(env, num_cycles=200)
    assert "\n" in env.render()


@pytest.mark.parametrize("seat", [0, 1])
def test_the_rewards_sign_from_each_seat(seat):
    env, rng = (
        gymnasium_env(seat=seat, rewards=(1, 0.5, -1), render_mode="ansi"),
        np.random.default_rng(0),
    )
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    rewards = set()
    for episode in range(100):
        env.reset(seed=episode)
        done = False
        while not done:
            _, reward, done, _, _ = env.step(rng.choice(np.flatnonzero(env.action_masks())))
            assert done or reward == 0
        cells = [mark for mark in env.render() if mark in ".XO"]
        winners = {cells[a] for a, b, c in lines if cells[a] == cells[b] == cells[c] != "."}
        assert reward == (0.5 if not winners else 1 if winners == {"XO"[seat]} else -1)
        rewards.add(reward)
    assert rewards == {1, 0.5, -1}


@pytest.mark.parametrize(
    ("actions", "rewards"),
    [
        ([0, 3, 1, 4, 2], [1, -1]),
        ([0, 3, 1, 4, 8, 5], [-1, 1]),
        ([0, 0], [1, -1]),
        ([0, 1, 1], [-1, 1]),
    ],
)
def test_two_learners_rewards_and_illegal_moves(actions, rewards):
    env = pettingzoo_env()
    for action in actions:
        env.step(action)
    assert list(env.rewards.values()) == rewards and all(env.terminations.values())


def test_an_illegal_move_loses():
    env = gymnasium_env(seat=1)
    _, info = env.reset(seed=0)
    _, reward, done, _, info = env.step(info["action_mask"].argmin())
    assert (reward, done, info["illegal_move"]) == (-1, True, True)
