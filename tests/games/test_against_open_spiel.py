"""The rules agree with another implementation, move by move, over random games."""

import runpy

import numpy as np
import pyspiel
import pytest

from azero import Board
from tests.helpers import EXAMPLES, game_of


def compare(game, other, games, translate=lambda action: action):
    rng = np.random.default_rng(0)
    theirs, states = [other.new_initial_state() for _ in range(games)], game.start_batch(games)
    while theirs:
        survey, going, actions = game.survey(states), [], []
        for row, state in enumerate(theirs):
            legal = np.flatnonzero(survey.moves[row]).tolist()
            assert sorted(map(translate, legal)) == state.legal_actions()
            assert state.is_terminal() != survey.open[row]
            if state.is_terminal():
                assert survey.result[row] == state.returns()[0]
                continue
            assert survey.player[row] == state.current_player()
            going.append(row)
            actions.append(legal[rng.integers(len(legal))])
            state.apply_action(translate(actions[-1]))
        theirs, states = (
            [theirs[r] for r in going],
            game.step_batch(states[going], np.array(actions)),
        )


@pytest.mark.parametrize("board", ["3x3", "4x3", "3x7", "6x6k4", "9x5k4", "15x15k5"])
def test_in_a_row(board):
    game = game_of(board)
    size = {"m": game.board.width, "n": game.board.height, "k": game.k}
    compare(game, pyspiel.load_game("mnk", size), 100)


def test_connect_four():
    compare(game_of("7x6", "connect4"), pyspiel.load_game("connect_four"), 1000, lambda a: a % 7)


def test_othello():
    game, other = game_of("8x8", "othello"), pyspiel.load_game("othello")
    compare(game, other, 1000)
    start = other.new_initial_state()
    assert [game.move_name(a) for a in range(65)] == [start.action_to_string(a) for a in range(65)]


def test_the_tutorials_hex():
    game = runpy.run_path(EXAMPLES / "hex.py")["Hex"](Board(5, 5))
    compare(game, pyspiel.load_game("hex", {"board_size": 5}), 1000)
