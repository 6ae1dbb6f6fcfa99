from functools import cache

import numpy as np
import pytest

from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.game import Game
from azero.games.in_a_row.rules import InARow
from azero.games.notation import Notation
from azero.games.positions import all_positions, random_positions
from tests.helpers import game_of, state_of


def test_tic_tac_toe_has_255168_games_and_4520_open_positions():
    game = game_of("3x3")

    @cache
    def games(key):
        state = np.frombuffer(key, np.int8).copy()
        if game.result(state) is not None:
            return 1
        return sum(games(game.step(state, a).tobytes()) for a in np.flatnonzero(game.legal(state)))

    assert games(game.start().tobytes()) == 255_168
    assert len(all_positions(game, 10_000)) == 4520


@pytest.mark.parametrize("board", ["3x3", "4x3", "3x7", "5x5k4", "7x4k5", "26x26k5"])
def test_every_line_wins_and_none_wraps_around_an_edge(board):
    game = game_of(board)
    width, cells, k = game.board.width, game.board.cells, game.k
    wins = 0
    for stride, right in ((1, 1), (width, 0), (width + 1, 1), (width - 1, -1)):
        for first in range(cells - (k - 1) * stride):
            run = [first + i * stride for i in range(k)]
            straight = 0 <= first % width + (k - 1) * right < width
            for last in (0, k // 2, k - 1):
                state = game.start()
                state[run[:last] + run[last + 1 :]] = 1
                assert game.result(game.step(state, run[last])) == (1 if straight else None)
            wins += straight
    assert wins == len(game.lines)


@pytest.mark.parametrize(
    ("board", "moves", "result"),
    [
        ("3x3", "b2 a1 c1 a3 a2 c2 b1 b3 c3", 0),
        ("3x3", "a1 a2 a3 b1 b2 c1 c2 b3 c3", 1),  # on the last free cell
        ("3x3", "a1 b1 a2 b2 c3 b3", -1),
        ("6x3k3", "a1 a3 b1 b3 d1 d3 e1 f2 c1", 1),  # longer than k
    ],
)
def test_results(board, moves, result):
    game = game_of(board)
    assert game.result(state_of(game, moves)[0]) == result


@pytest.mark.parametrize(("board", "count"), [("3x3", 8), ("4x3", 4), ("3x7", 4)])
def test_symmetries_are_distinct(board, count):
    assert len({tuple(s.action) for s in game_of(board).symmetries()}) == count


def test_cells_are_named_from_the_bottom_left_and_i_is_not_skipped():
    game = game_of("10x12k5")
    assert [game.move_name(a) for a in (0, 8, 110, 119)] == ["a12", "i12", "a1", "j1"]
    assert Notation(game).read("A1,I12").moves(0) == [110, 8]
    assert str(game_of("7x4").board) == "7x4k4"


@pytest.mark.parametrize("text", ["3x3k5", "900x900", "2x3", "3x27", "3x3k1", "3x3k0", "3", ""])
def test_impossible_boards_are_refused(text):
    with pytest.raises(InputError):
        game_of(text)


def test_features_count_open_lines():
    game = game_of("3x3")
    planes = game.encode_batch(state_of(game, "a1 b2 a2"), features=True)[0]
    assert planes[0].sum() == 1 and planes[1].sum() == 2  # the mover's stones come first
    assert np.argwhere(planes[11]).tolist() == [[0, 0]]  # the opponent lacks one stone: a3
    assert planes[6].sum() == 0
    assert np.array_equal(planes[:6], game.encode(state_of(game, "a1 b2 a2")[0]))


@pytest.mark.parametrize(
    ("game", "position", "offered", "result"),
    [
        (game_of("9x9k5"), "d5 a1 e5 a9 f5 i1", {"c5", "g5"}, 1),  # an open three
        (game_of("9x9k5"), "d5 a1 e5 a9 f5", {"c5", "g5"}, None),  # b5 or h5 leaves the other side
        (game_of("3x3"), "a1 b2 c3", {"a2", "a3", "b1", "b3", "c1", "c2"}, None),  # all threaten
        (game_of("11x11k5"), "d3 a1 e3 k1 f3 a11 d8 k11 e8 a6 f8", None, -1),  # two open threes
        (game_of("7x6", "connect4"), "3344", {"2", "5"}, 1),
        (game_of("7x6", "connect4"), "12317273", set("123567"), None),  # 4 would let O win on top
    ],
)
def test_tactics_see_forks_and_moves_that_hand_over_a_win(game, position, offered, result):
    tactics = game.tactics(state_of(game, position))
    assert offered in (None, {game.move_name(a) for a in np.flatnonzero(tactics.moves[0])})
    assert tactics.open[0] if result is None else (tactics.result * tactics.sign)[0] == result


@pytest.mark.parametrize(
    ("board", "name"), [("7x6k4", "connect4"), ("3x3", "in_a_row"), ("8x8k5", "in_a_row")]
)
def test_the_kernel_plays_only_moves_as_the_loop_of_any_game_does(board, name):
    game, rng = game_of(board, name), np.random.default_rng(0)
    before = random_positions(game, rng.integers(0, game.board.cells, 1500), rng).states
    fused, looped = before.copy(), before.copy()
    found, due = game.play_only_moves(fused), Game.play_only_moves(game, looped)
    assert np.array_equal(fused, looped) and (fused != before).any(axis=1).sum() > 50
    for own, true in zip(found, due, strict=True):
        assert np.array_equal(own, true, equal_nan=True)


class Tactless(InARow):
    def tactics(self, states):
        return self.survey(states)


class WithoutCorner(InARow):
    def survey(self, states):
        survey = super().survey(states)
        survey.moves[:, 2] = False
        return survey


@pytest.mark.parametrize(("kind", "moves"), [(Tactless, 6), (WithoutCorner, 5)])
def test_the_kernels_do_not_overrule_a_subclass(kind, moves):
    game = kind(Board(3, 3, 3))
    must_block_in_the_corner = game.step(game.step(game.step(game.start(), 0), 4), 1)[None]
    assert game.play_only_moves(must_block_in_the_corner).moves.sum() == moves
    assert not (
        game.rule_moves(must_block_in_the_corner) > game.legal(must_block_in_the_corner[0])
    ).any()
