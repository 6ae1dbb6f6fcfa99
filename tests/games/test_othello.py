"""What Othello knows beyond its rules. `test_against_open_spiel.py` checks those."""

import numpy as np

from azero.games.positions import random_positions
from tests.helpers import game_of, state_of

GAME = game_of("8x8", "othello")
SHORTEST_GAME = "e6 f4 e3 f6 g5 d6 e7 f5 c5"


def test_the_empty_cells_go_to_the_winner_of_a_finished_game():
    before, after = (state_of(GAME, moves) for moves in (SHORTEST_GAME[:-3], SHORTEST_GAME))
    assert GAME.final_count(after).score == 64 and (GAME.final_count(after).ownership == 1).all()
    assert np.count_nonzero(GAME.final_count(before).ownership) == 12


def wipe_outs(state):
    """Return the moves after which the opponent has no disc."""
    legal, other = np.flatnonzero(GAME.legal(state)), 2 - GAME.to_move(state)
    return {move for move in legal if other not in GAME.stones(GAME.step(state, move))}


def lopsided(rng):
    """Return a position in which White has one disc or two."""
    state = random_positions(GAME, rng.integers(6, 14, 1), rng).states[0]
    stones = np.sign(GAME.stones(state))
    stones.flat[rng.choice(np.flatnonzero(stones), 2)] = 2
    return GAME.set_up(stones, rng.integers(2))


def test_forced_moves_take_a_wipe_out_and_allow_none():
    rng, taken, avoided = np.random.default_rng(0), 0, 0
    states = np.array([lopsided(rng) for _ in range(300)])
    for state, offered in zip(states, GAME.tactics(states).moves, strict=True):
        legal, winning = set(np.flatnonzero(GAME.legal(state))), wipe_outs(state)
        safe = {move for move in legal if not wipe_outs(GAME.step(state, move))}
        assert set(np.flatnonzero(offered)) == (winning or safe or legal)
        taken, avoided = taken + bool(winning), avoided + (set() < safe < legal)
    assert taken > 5 and avoided > 5


def test_only_with_features_does_the_plane_of_moves_hide_those_that_forced_moves_rule_out():
    rng = np.random.default_rng(1)
    states = np.array([lopsided(rng) for _ in range(300)])
    legal, offered = GAME.survey(states).moves[:, :64], GAME.tactics(states).moves[:, :64]
    assert (legal != offered).any()
    for features, moves in (False, legal), (True, offered):
        assert np.array_equal(GAME.encode_batch(states, features)[:, 2].reshape(-1, 64), moves)
