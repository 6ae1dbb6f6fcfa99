import csv

import numpy as np
import pytest

from azero import Board
from azero.games.catalog import make_solver
from azero.games.compiled_minimax import CompiledSolver
from azero.games.in_a_row.solver import _negamax
from azero.games.minimax import EXACT, OutOfReachError, Solver
from azero.games.notation import Notation
from azero.games.positions import all_positions, random_positions
from tests.helpers import game_of, yardstick
from tests.toys import Hexapawn, Pile, move_scores


@pytest.mark.parametrize(
    ("name", "board", "value"),
    [
        *(("in_a_row", board, 0) for board in ("3x3", "4x4", "5x4k4", "5x5k4")),
        *(("in_a_row", board, 1) for board in ("4x3k3", "4x4k3", "6x5k4", "6x6k4")),
        ("connect4", "6x4", -1),
        ("othello", "4x4", -1),
    ],
)
def test_known_values_from_the_empty_board(name, board, value):
    game = game_of(board, name)
    assert np.sign(make_solver(game).best_moves(game.start_batch(1))[0]) == value


def assert_agrees_with_plain_minimax(solver, states, depth=-1, leaf=None):
    scores, best = solver.best_moves(states)
    memo = {}
    for state, score, moves in zip(states, scores, best, strict=True):
        truth = move_scores(solver.game, state, depth, leaf, memo)
        assert score == max(truth.values())
        assert np.flatnonzero(moves).tolist() == [a for a, own in truth.items() if own == score]


@pytest.mark.parametrize("kind", [Solver, make_solver])
def test_the_quickest_wins_and_all_equal_moves_in_every_3x3_position(kind):
    game = game_of("3x3")
    assert_agrees_with_plain_minimax(kind(game), all_positions(game, 5000).states)


@pytest.mark.parametrize(
    ("game", "fewest"),
    [
        (game_of("4x4k3"), 8),
        (game_of("4x4"), 8),
        (game_of("5x4k4"), 12),
        (game_of("4x4k3", "connect4"), 5),
        (game_of("5x4", "connect4"), 10),
        (game_of("4x4", "othello"), 4),
        (Hexapawn(Board(3, 3)), 0),
        (Pile(Board(3, 3)), 0),
    ],
)
def test_exact_search_on_random_positions(game, fewest):
    rng = np.random.default_rng(1)
    found = random_positions(game, rng.integers(fewest, fewest + 4, 100), rng)
    states = found.states[(found.history >= 0).sum(axis=1) >= fewest][:25]
    assert len(states) >= 10
    assert_agrees_with_plain_minimax(make_solver(game), states)


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("game", [game_of("5x4k4"), game_of("4x3k3"), game_of("6x5", "connect4")])
def test_search_to_a_depth_uses_the_documented_heuristic(game, depth):
    def open_lines(state):
        own, other = ((state[game.lines] == s).sum(axis=1) for s in (1 + state[-2], 2 - state[-2]))
        worth = [0] + [n + 4 ** max(0, 5 - (game.k - n)) for n in range(1, game.k + 1)]
        return sum(worth[a] - worth[b] for a, b in zip(own, other, strict=True) if not (a and b))

    rng = np.random.default_rng(depth)
    states = random_positions(game, rng.integers(4, 20, 12), rng).states
    assert_agrees_with_plain_minimax(make_solver(game, depth), states, depth, open_lines)


def test_othello_to_a_depth():
    game, rng = game_of("6x6", "othello"), np.random.default_rng(0)
    states = random_positions(game, rng.integers(0, 32, 12), rng).states
    assert_agrees_with_plain_minimax(make_solver(game, 3), states, 3, game.heuristic)


@pytest.mark.parametrize("depth", [EXACT, 30])
@pytest.mark.parametrize("game", [game_of("8x8k5"), game_of("8x8", "othello")])
def test_a_search_out_of_reach_is_refused(game, depth):
    solver = make_solver(game, depth)
    solver.LIMIT //= 1000
    with pytest.raises(OutOfReachError, match="minimax:D"):
        solver.best_moves(game.start_batch(1))


def test_no_mistake_in_the_end_easy_positions_of_connect_four():
    game = game_of("7x6", "connect4")
    with yardstick("connect4/pons.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["set"] == "end-easy"]
    notation = Notation(game)
    states = np.concatenate([notation.read(row["position"]).states for row in rows])
    scores, best = make_solver(game).best_moves(states)
    assert len(rows) == 1000
    assert np.sign(scores).tolist() == [int(row["value"]) for row in rows]
    for row, moves in zip(rows, best, strict=True):
        assert {game.move_name(a) for a in np.flatnonzero(moves)} <= set(row["best_moves"])


def test_the_recursive_kernel_is_compiled_once_so_that_other_processes_can_load_it():
    game = game_of("3x3")
    make_solver(game).best_moves(game.start_batch(1))
    assert len(_negamax.signatures) <= 1


@pytest.mark.parametrize(
    ("name", "board", "depth", "plies"),
    [
        ("othello", "4x4", EXACT, range(3, 12)),
        ("othello", "6x6", 3, range(0, 32, 3)),
        ("hex", "3x3", EXACT, range(2, 7)),
        ("hex", "4x5", 3, range(4, 16)),
        ("go", "5x5", 2, range(0, 70, 7)),
    ],
)
def test_compiled_and_batched_minimax_agree_with_the_plain_one(name, board, depth, plies):
    game = game_of(board, name)
    states = random_positions(game, np.array(plies), np.random.default_rng(0)).states
    assert isinstance(make_solver(game, depth), CompiledSolver)
    for solver in (make_solver(game, depth), Solver(game, depth)):
        assert_agrees_with_plain_minimax(
            solver, states, -1 if depth == EXACT else depth, game.heuristic
        )
