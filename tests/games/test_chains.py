"""What the look-ahead along chains of threats calls sure, is sure."""

import numpy as np
import pytest

from azero import check_game
from azero.games.catalog import make_solver
from azero.games.in_a_row import rules as in_a_row
from azero.games.positions import pick, random_positions
from tests.helpers import game_of, state_of

CHAIN = "c3 b3 d3 c7 e3 k1 f4 k11 f5 a11"
"""X wins with f3, which forces g3, and then an open four on the f file."""


def names(game, moves):
    return {game.move_name(action) for action in np.flatnonzero(moves)}


def test_a_chain_is_seen_on_large_boards_only():
    game = game_of("11x11k5")
    tactics = game.tactics(state_of(game, CHAIN))
    assert tactics.result[0] == 1 and names(game, tactics.moves[0]) == {"f3"}
    game = game_of("10x10k5")
    assert game.tactics(state_of(game, "c3 b3 d3 c7 e3 j1 f4 j10 f5 a10")).open[0]


def test_only_moves_that_stop_a_chain_are_offered():
    game = game_of("11x11k5")
    tactics = game.tactics(state_of(game, CHAIN.removesuffix(" a11")))
    assert tactics.open[0] and names(game, tactics.moves[0]) == {"f3", "g3", "f2", "f6"}


def test_a_lost_position_still_parries_the_nearest_danger():
    game = game_of("11x11k5")
    tactics = game.tactics(state_of(game, f"{CHAIN} j6 a1 j7 a9 j8"))
    assert tactics.result[0] == 1 and names(game, tactics.moves[0]) == {"j5", "j9"}


@pytest.mark.parametrize("board", ["5x5k4", "5x4k4"])
def test_the_solver_agrees_with_every_result_and_every_dropped_move(board, monkeypatch):
    game, rng = game_of(board), np.random.default_rng(0)
    solver = make_solver(game)
    states = random_positions(game, rng.integers(1, 9, 500) + game.board.cells // 4, rng).states
    before = game.tactics(states)
    monkeypatch.setattr(in_a_row, "CHAIN_CELLS", 0)
    tactics = game.tactics(states)
    changed = (tactics.moves != before.moves).any(axis=1) | (tactics.open != before.open)
    assert changed.sum() >= 5 and tactics.moves.any(axis=1).all()
    rows, actions = np.nonzero(before.moves & changed[:, None])
    values = solver.values(game.step_batch(states[rows], actions))
    offered, told = tactics.moves[rows, actions], ~tactics.open[rows]
    assert np.array_equal(values[offered & told], tactics.result[rows][offered & told])
    assert np.array_equal(values[~offered & ~told], -tactics.sign[rows][~offered & ~told])


@pytest.mark.parametrize("board", ["11x11k5", "15x7k4", "12x12k6"])
def test_a_told_win_is_won_against_any_first_move(board):
    """Positions are told as won or lost, or lose to a dropped move. The rules then confirm it."""
    game, rng = game_of(board), np.random.default_rng(1)
    states = random_positions(game, rng.integers(4, (game.k - 2) * 25, 400), rng).states
    tactics, legal = game.tactics(states), game.survey(states).moves
    won = tactics.result * tactics.sign == 1
    rows, actions = np.nonzero(np.where(won[:, None], tactics.moves, legal & ~tactics.moves))
    winners = np.where(won, tactics.sign, -tactics.sign)[rows]
    states, longest = game.step_batch(states[rows], actions), 0
    assert len(states) > 5000
    while len(states):
        survey = game.survey(states)
        assert np.array_equal(survey.result[~survey.open], winners[~survey.open])
        states, winners, longest = states[survey.open], winners[survey.open], longest + 1
        states = game.step_batch(states, pick(game.tactics(states).moves, rng))
    assert longest > 8


def test_a_large_board_keeps_the_contract():
    assert check_game(game_of("11x11k5"), games=2) is None
