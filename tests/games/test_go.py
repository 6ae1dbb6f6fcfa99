"""Go's rules, against OpenSpiel's moves and sgfmill's counts, and on the classic shapes."""

import os
from itertools import product

import numpy as np
import pyspiel
import pytest
from sgfmill import boards

from azero import Board, InputError, check_game
from azero.agents.counting import agreed_count
from azero.games.catalog import make_solver
from azero.games.go.rules import Go
from azero.games.minimax import Solver
from azero.games.notation import Notation
from azero.games.positions import random_positions


def position(rows, to_move=0, komi=7.5):
    grid = np.array([[".XO".index(mark) for mark in row] for row in rows.split()])
    game = Go(Board(*grid.shape[::-1]), komi)
    return game, game.set_up(grid, to_move)


def after(game, state, moves):
    for name in moves.split():
        state = game.step(state, Notation(game).read_move(state, name))
    return state


def names(game, mask):
    return {game.move_name(action) for action in np.flatnonzero(mask)}


def random_game(side, rng, every_move):
    """Play beside OpenSpiel, which knows only the simple ko. Count the repeats that are barred."""
    game, points = Go(Board(side, side)), side * side
    other = pyspiel.load_game("go", {"board_size": side, "max_game_length": 4 * points})
    flip = np.append(np.flipud(np.arange(points).reshape(side, side)), points)
    state, theirs, counter = game.start(), other.new_initial_state(), boards.Board(side)
    seen, barred = {state[:points].tobytes()}, 0
    while (survey := game.survey(state[None])).open[0]:
        legal, allowed = survey.moves[0], np.zeros(points + 1, bool)
        allowed[flip[theirs.legal_actions()]] = True
        assert not (legal & ~allowed).any() and survey.player[0] == theirs.current_player()
        for move in np.flatnonzero(allowed[:points] & (every_move | ~legal[:points])):
            assert (game.step(state, move)[:points].tobytes() in seen) != legal[move]
        barred += (allowed != legal).sum()
        action = rng.choice(np.flatnonzero(legal))
        if action < points:
            counter.play(*divmod(flip[action], side), "bw"[survey.player[0]])
        theirs.apply_action(flip[action])
        state = game.step(state, action)
        assert action == points or state[:points].tobytes() not in seen
        seen.add(state[:points].tobytes())
    stones = [[(None, "b", "w").index(stone) for stone in row] for row in counter.board[::-1]]
    assert game.stones(state).tolist() == stones
    assert game.final_count(state[None]).score[0] == counter.area_score() - 7.5
    assert not theirs.is_terminal() or theirs.returns()[0] == survey.result[0]
    return barred


@pytest.mark.parametrize(("side", "games"), [(5, 200), (9, 50), (19, 5)])
def test_random_games_agree_with_open_spiel_and_sgfmill(side, games):
    rng, games = np.random.default_rng(side), int(os.environ.get("GO_GAMES", games))
    barred = sum(random_game(side, rng, every_move=side == 5) for _ in range(games))
    assert barred or side > 5


def test_it_keeps_the_contract():
    assert check_game(Go(Board(5, 5)), games=2) is check_game(Go(Board(6, 5), 0), games=1) is None


def test_a_ko_is_retaken_only_after_a_threat():
    game, state = position(".XO.. XO.O. .XO.. ..... .....")
    state = after(game, state, "c4")
    assert "b4" not in names(game, game.legal(state))
    assert game.stones(after(game, state, "e1 a1 b4"))[1].tolist() == [1, 2, 0, 2, 0]


def test_a_snapback_is_no_ko():
    game, state = position("..OX. OOOX. XXXX. ..... .....")
    assert (game.stones(after(game, state, "b5 a5 b5")) == 2).sum() == 0


def test_suicide_is_illegal_unless_it_captures():
    game, state = position(".O.XO O.OO. .O... ..... .....")
    assert {"a5", "b4", "c5"}.isdisjoint(names(game, game.legal(state)))
    game, state = position(".OX.. OX... X.... ..... .....")
    assert (game.stones(after(game, state, "a5")) == 2).sum() == 0


def test_the_liberties_of_a_seki_count_for_nobody_and_its_stones_live():
    game, state = position("OX.OX.X OX.OXXX OXXOOX. OOXOXXX .OOXX.X OOOOXXX .OOOXXX", komi=0)
    count = game.final_count(state[None])
    assert count.ownership[0, :2, 2].tolist() == [0, 0]
    assert count.score[0] == 26 - 21
    agreed = agreed_count(game, state)
    assert (agreed.dead, agreed.score) == ([], 26 - 21)


def test_a_triple_ko_cannot_go_round():
    kos = ".XO. XO.O .XO. .... .OX. OX.X .OX. .... .XO. XO.O .XO."
    game, state = position(" ".join(f"{row}." for row in kos.split()))
    state = after(game, state, "c10 c6 c2 b10 b6")
    assert "b2" not in names(game, game.legal(state))
    assert "b2" in names(game, game.legal(game.set_up(game.stones(state), 1)))


def test_a_game_without_passes_ends_at_its_limit():
    game, rng, lengths = Go(Board(5, 5)), np.random.default_rng(0), []
    for _ in range(20):
        state, plies = game.start(), 0
        while game.result(state) is None:
            moves = np.flatnonzero(game.legal(state))
            state, plies = (
                game.step(state, rng.choice(moves[:-1] if moves[1:].size else moves)),
                plies + 1,
            )
        lengths.append(plies)
    assert max(lengths) == 75


@pytest.mark.parametrize(("breaker", "caught"), [(".", 1), ("O", 0)])
def test_a_ladder_works_unless_a_stone_breaks_it(breaker, caught):
    game, state = position(f"....... .....{breaker}. ....... ....... .XO.... ..XX... .......")
    ladder_plane = game.encode_batch(state[None], features=True)[0, 13]
    assert ladder_plane[4, 2] == caught


def test_the_planes_of_chains_and_moves_agree_with_sgfmill():
    def chain_at(board, row, column):
        points, liberties, waiting = set(), set(), [(row, column)]
        while waiting:
            r, c = point = waiting.pop()
            if not (0 <= r < 7 and 0 <= c < 7) or point in points:
                continue
            if board.get(r, c) is None:
                liberties.add(point)
            elif board.get(r, c) == board.get(row, column):
                points.add(point)
                waiting += [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]
        return len(points), len(liberties)

    game = Go(Board(7, 7))
    states = random_positions(game, np.arange(5, 65, 3), np.random.default_rng(0)).states
    encoded = game.encode_batch(states, features=True)
    assert encoded.any(axis=(0, 2, 3)).sum() >= 23
    for state, planes in zip(states, encoded, strict=True):
        board, stones = boards.Board(7), game.stones(state)
        board.apply_setup(*(np.argwhere(stones == colour).tolist() for colour in (1, 2)), [])
        for point in np.argwhere(stones).tolist():
            size, liberties = chain_at(board, *point)
            due = [*(liberties == np.arange(1, 4)), np.log2(1 + size) / 4]
            assert planes[[10, 11, 12, 22], *point] == pytest.approx(np.float32(due))
            assert planes[23, *point] == np.clip(liberties - 3, 0, 4) / 4
        sides = "wb" if game.to_move(state) else "bw"
        for point, side in product(np.argwhere(stones == 0).tolist(), (0, 1)):
            tried = board.copy()
            tried.play(*point, sides[side])
            left = chain_at(tried, *point)[1] if tried.get(*point) else 0
            captured = left and np.count_nonzero(stones) + 1 - len(tried.list_occupied_points())
            due = [left <= 1, left == 2, np.log2(1 + captured) / 2]
            assert planes[16 + 3 * side :][:3, *point] == pytest.approx(np.float32(due))


def test_the_plain_planes_show_stones_history_and_komi():
    game = Go(Board(5, 5), komi=2.5)
    planes = game.encode(after(game, game.start(), "a1 pass c3"))
    assert len(planes) == 10 and planes[1].sum() == 2 and not planes[0].any()
    assert planes[4] == pytest.approx(0.2)
    assert [np.argwhere(plane).tolist() for plane in planes[6:]] == [[[2, 2]], [], [[4, 0]], []]


def test_search_fills_no_eye_and_passes_late():
    game, state = position(".X... XX... ..... ..... .....")
    assert names(game, game.legal(state) & ~game.tactics(state[None]).moves[0]) == {"a5", "pass"}
    assert game.tactics(after(game, state, "pass")[None]).moves[0, -1]


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_compiled_minimax_agrees_with_the_plain_one(depth):
    game = Go(Board(5, 5), komi=1)
    states = random_positions(game, np.arange(10, 50, 2), np.random.default_rng(depth)).states
    states = np.concatenate([states, game.step_batch(states, np.full(len(states), 25))])
    states = states[game.survey(states).open]
    solvers = make_solver(game, depth), Solver(game, depth)
    np.testing.assert_equal(*(solver.best_moves(states) for solver in solvers))


def test_points_are_named_as_in_gtp():
    game = Go(Board(9, 9))
    assert [game.move_name(action) for action in (0, 8, 72, 81)] == ["a9", "j9", "a1", "pass"]


@pytest.mark.parametrize(("board", "komi"), [("4x4", 0), ("20x20", 0), ("9x9k5", 0), ("9x9", 0.3)])
def test_other_boards_and_komis_are_refused(board, komi):
    with pytest.raises(InputError):
        Go(Board.parse(board), komi)
