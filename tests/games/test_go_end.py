"""The verdict on dead stones. The right counts are GNU Go's, with Chinese rules."""

import numpy as np
import pytest

from azero import Board, load_player
from azero.agents.counting import agreed_count
from azero.games.go.rules import Go
from azero.games.notation import Notation
from azero.games.positions import random_positions

WON = (
    "f6 f3 d4 d3 c3 c4 c5 b4 e3 d2 e4 e2 b5 b3 g4 g3 f4 f7 e7 g7 e8 g6 h5 e6 d6 f5 h6 h7 h3 h2 f8 "
    "j3 h4 g8 e5 h9 j8 j7 a4 a3 a5 g2 f6 pass g5 pass"
)
KILLED_INSIDE = (
    "....XO... ....XO... ....XO... ....XO... ....XO... XXXXXO... OOOOXO... XX.OXO... X.OOXO..."
)
TWO_INTRUDERS = "..XO... O.XO... ..XO.X. XXXOOOO ..XO... ..XO... ..XO..."
OPEN_BORDER = "...XO.... " * 4 + "....O.... " + "...XO.... " * 4


def position(rows, to_move=0, komi=7.5):
    grid = np.array([[".XO".index(mark) for mark in row] for row in rows.split()])
    game = Go(Board(*grid.shape[::-1]), komi)
    return game, game.set_up(grid, to_move)


def names(game, points):
    return {game.move_name(point) for point in points}


@pytest.mark.parametrize("last", ["", " pass"])
def test_a_won_game_stays_won_through_its_passes(last):
    game = Go(Board(9, 9))
    count = agreed_count(game, Notation(game).read(WON + last).states[0])
    assert count.score == 18.5  # GNU Go says 17.5, as it gives White the last neutral point


@pytest.mark.parametrize("to_move", [0, 1])
def test_a_group_whose_only_eye_holds_three_killing_stones_is_dead(to_move):
    game, state = position(KILLED_INSIDE, to_move)
    count = agreed_count(game, state)
    assert names(game, count.dead) == {"a3", "b3", "c3", "d3", "d2", "c1", "d1"}
    assert count.score == 1.5


def test_one_open_point_on_a_border_does_not_make_a_territory_nobodys():
    game, state = position(OPEN_BORDER, komi=0)
    count = agreed_count(game, state)
    assert count.strict_score == 8 - 45
    owners = count.owners.reshape(9, 9)  # White can still push in, so the gap's side is in doubt
    assert (owners[:, :2] == 1).all() and (owners[:, :4] >= 0).all() and (owners[:, 4:] == -1).all()


def test_a_mark_turns_a_whole_chain_and_a_second_turns_it_back():
    game, state = position(TWO_INTRUDERS, komi=0)
    count, a6, wall = agreed_count(game, state), 7, 2
    assert (names(game, count.dead), count.score) == ({"a6", "f5"}, 21 - 28)
    assert names(game, agreed_count(game, state, [a6]).dead) == {"f5"}
    assert len(agreed_count(game, state, [wall]).dead) == 2 + 9
    assert agreed_count(game, state, [wall, wall + 7]).dead == count.dead


@pytest.mark.parametrize("board", [Board(9, 9), Board(6, 11)], ids=str)
def test_the_count_does_not_depend_on_who_is_to_move(board):
    game = Go(board)
    for state in random_positions(game, np.arange(30, 90, 10), np.random.default_rng(0)).states:
        passed = game.step(state, game.pass_action)
        assert agreed_count(game, state)[1:] == agreed_count(game, passed)[1:]


def test_a_search_in_play_may_fill_an_eye_and_pass_early():
    game, state = position(".X.XO.. XXXXO.. OOOOO.. ....... ....... ....... .......")
    cells = "".join(Notation(game).marks(state)) + " X"
    for thumb, offered in ((False, True), (True, False)):
        player = load_player("go9:8", board="7x7", search={"rules_of_thumb": thumb})
        moves = player._agent.tree(game, player.position(cells).state).moves.action
        assert (0 in moves, game.pass_action in moves) == (offered, offered)


def test_a_value_is_a_chance_of_winning_whatever_the_lead():
    player = load_player("go9:32", game={"name": "go", "komi": 4.5}, board="5x5")
    view = player.evaluate(".XXO./XXXOO/.XXO./XXXOO/XXXO. X")  # Black leads by half a point
    assert view.move == "pass" and view.value > 0.9


@pytest.mark.parametrize(
    ("eye", "lives"),
    [
        ("OOOOOOX ..OOOOX", False),
        ("OOOOOOX .X.OOOX", False),
        ("..OOOOX ..OOOOX", False),
        (".X.OOOX ..OOOOX", False),
        ("OOOOOOX O....OX", True),
        ("OOOOOOX .O.OOOX", True),
        ("OOOOOOX .XXX.OX", True),  # a seki
    ],
)
def test_the_textbooks_eyes_live_and_die(eye, lives):
    game, state = position(f".X.X.X. XXXXXXX .X.X.X. XXXXXXX OOOOOOX {eye}")
    white = set(np.flatnonzero(game.stones(state) == 2).tolist())
    assert set(agreed_count(game, state).dead) == (set() if lives else white)


def test_a_stone_that_is_called_alive_is_counted_as_alive():
    game, state = position("..... ..... ..X.. X.... O....")
    count = agreed_count(game, state, marks=[20])
    assert agreed_count(game, state).dead == [20]
    assert (count.dead, count.score) == ([], 2 - 1 - 7.5)
