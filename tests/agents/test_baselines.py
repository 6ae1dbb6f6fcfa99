import numpy as np
import pytest

from azero import Board
from azero.agents.baselines import MctsAgent, MinimaxAgent, RulesAgent
from azero.games.game import Game
from azero.games.positions import all_positions
from tests.helpers import game_of, state_of
from tests.toys import Pile


def played(agent, game, moves, times=300):
    states = np.repeat(state_of(game, moves), times, axis=0)
    return {game.move_name(a) for a in agent.act(game, states, np.random.default_rng(0))}


@pytest.mark.parametrize(
    ("name", "board", "moves", "choices", "first"),
    [
        ("in_a_row", "3x3", "a1 c1 a2 c2", "a3", "a3"),  # a win before a block
        ("in_a_row", "3x3", "a1 c2 a2", "a3", "a3"),
        ("in_a_row", "3x3", "a1 b3 a2 c2 b1", "a3 c1", "a3"),
        ("in_a_row", "3x3", "a1 b3 c1 c2 c3", "b2 b1", "b2"),  # both blocks, centre or not
        ("in_a_row", "3x3", "-", "b2", "b2"),
        ("in_a_row", "3x3", "b2", "a1 a3 c1 c3", "a3"),
        ("in_a_row", "4x4", "-", "b2 b3 c2 c3", "b3"),
        ("in_a_row", "4x3k4", "-", "b2 c2", "b2"),
        ("in_a_row", "5x5", "c3 a1 a5 e1 e5", "a2 a3 a4 b1 b5 c1 c5 d1 d5 e2 e3 e4", "b5"),
        ("connect4", "7x6", "-", "4", "4"),
        ("connect4", "7x6", "444444", "3 5", "3"),
        ("connect4", "7x6", "17171", "1", "1"),
        ("connect4", "7x6", "171717", "1", "1"),
        ("othello", "4x4", "b1 a1", "a2 c4 d3", "a2"),
        ("othello", "4x4", "b1", "a1", "a1"),
    ],
)
def test_rules(name, board, moves, choices, first):
    game = game_of(board, name)
    assert played(RulesAgent(), game, moves) == set(choices.split())
    assert played(RulesAgent(ordered=True), game, moves) == {first}


def test_the_generic_rules_win_now_or_hand_over_no_win():
    game = game_of("3x3")
    states = all_positions(game, 5000).states
    generic, tactics = Game.rule_moves(game, states), game.tactics(states)
    lost = tactics.result * tactics.sign == -1
    forced = generic.sum(axis=1) < game.survey(states).moves.sum(axis=1)
    assert np.array_equal(generic[forced & ~lost], tactics.moves[forced & ~lost])
    assert forced.sum() > 2000 and (generic >= tactics.moves)[~lost].all()  # tactics see forks too
    pile = Pile(Board(3, 3))  # from 5, leaving 2 is safe only because it earns another turn
    assert np.flatnonzero(pile.rule_moves(np.array([[5, 0]], np.int32))).tolist() == [0, 2]


def test_minimax_wins_soonest_and_picks_among_equals():
    game = game_of("3x3")
    assert len(played(MinimaxAgent(), game, "-")) == 9
    assert played(MinimaxAgent(), game, "a1") == {"b2"}
    assert played(MinimaxAgent(), game, "a1 b1 a2 c2") == {"a3"}


def test_mcts_finds_a_win_and_breaks_ties_at_random():
    game = game_of("3x3")
    assert played(MctsAgent(200), game, "a1 c1 a2 c2", 20) == {"a3"}
    assert len(played(MctsAgent(1), game, "-")) == 9
