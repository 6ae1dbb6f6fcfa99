"""Hex, against OpenSpiel's and against solved boards."""

import functools

import numpy as np
import pyspiel
import pytest

import azero
from azero import Board, InputError, check_game, load_player
from azero.games.hex.rules import Hex
from azero.games.minimax import Solver
from azero.games.notation import Notation
from azero.games.positions import random_positions


@pytest.mark.parametrize(
    ("width", "height", "swap", "games"),
    [
        (7, 7, False, 400),
        (4, 4, True, 400),
        (3, 6, False, 150),
        (11, 11, True, 45),
        (19, 19, False, 5),
    ],
)
def test_a_thousand_random_games_agree_with_open_spiel(width, height, swap, games):
    game, rng = Hex(Board(width, height), swap), np.random.default_rng(width)
    theirs = pyspiel.load_game("hex", {"num_cols": width, "num_rows": height, "swap": swap})
    names, swaps = Notation(game).names, 0
    for _ in range(games):
        state, other = game.start(), theirs.new_initial_state()
        while not other.is_terminal():
            legal = np.flatnonzero(game.legal(state)).tolist()
            assert (legal, game.to_move(state)) == (other.legal_actions(), other.current_player())
            action = legal[rng.integers(len(legal))]
            assert names[action] == other.action_to_string(action)
            swaps += names[action] == "swap"
            state = game.step(state, action)
            other.apply_action(action)
        assert game.result(state) == other.returns()[0]
    assert bool(swaps) == swap or games < 100


def test_the_swap_keeps_the_contract_and_mirrors_the_stone():
    game = Hex(Board(4, 4), swap=True)
    check_game(game, games=20)
    swapped = azero.Position("c1 swap", game=game)
    assert game.stones(swapped.state)[2, 0] == 2 and swapped.to_move == 0
    assert "swap" not in swapped.legal and "c1" in swapped.legal
    with pytest.raises(InputError, match="needs a square"):
        Hex(Board(4, 5), swap=True)


def test_the_winning_first_moves_on_3x3_are_the_known_ones():
    game = Hex(Board(3, 3))
    values = Solver(game).values(game.step_batch(game.start_batch(9), np.arange(9)))
    assert Notation(game).write(np.flatnonzero(values > 0)) == "c1 a2 b2 c2 a3"


def test_the_winning_chain_leaves_other_stones_out():
    position = azero.Position("b1 c2 c3 b2 a2 c1 a3", game="hex", board="3x3")
    assert position.result == 1 and position.game.winning_cells(position.state) == [1, 3, 6]
    assert str(position).splitlines()[:4] == [
        " 1  . X O",
        "  2  X O O",
        "   3  X . X",
        "       a b c",
    ]


def winner_by_brute_force(game):
    """Return a function from a state to its result for the first player under best play."""

    @functools.cache
    def solve(cells):
        state = np.frombuffer(cells, np.int8).copy()
        after = game.step_batch(np.tile(state, (game.legal(state).sum(), 1)), legal_of(state))
        sign, results = 1 - 2 * game.to_move(state), game.survey(after).result
        wins = sign in results or any(solve(own.tobytes()) == sign for own in after)
        return sign if wins else -sign

    def legal_of(state):
        return np.flatnonzero(game.legal(state))

    return lambda state: game.result(state) or solve(state.tobytes())


@pytest.mark.parametrize(("width", "height", "empty"), [(4, 4, 9), (5, 3, 9), (8, 8, 8)])
def test_virtual_connections_claim_and_rule_out_only_what_brute_force_confirms(
    width, height, empty
):
    game = Hex(Board(width, height))
    plies = game.board.cells - empty + np.arange(3000 if width == 8 else 60) % 2
    opened = random_positions(game, plies, np.random.default_rng(0))
    states = opened.states[opened.plies == plies][:60]
    found, winner, claims = game.tactics(states), winner_by_brute_force(game), 0
    for state, sign, offered, result in zip(states, found.sign, *found[1:], strict=True):
        legal = np.flatnonzero(game.legal(state))
        wins = {move for move in legal if winner(game.step(state, move)) == sign}
        offered, claims = set(np.flatnonzero(offered)), claims + (not np.isnan(result))
        assert offered and offered <= set(legal)
        if np.isnan(result):
            assert wins <= offered
        else:
            assert offered <= wins if result == sign else not wins
    assert claims > len(states) / 2 > 20


def test_a_stone_in_the_centre_of_5x5_is_seen_to_win_but_not_beside_the_swap():
    for swap, result in ((False, 1), (True, np.nan)):
        position = azero.Position("c3", game=Hex(Board(5, 5), swap))
        np.testing.assert_equal(position.game.tactics(position.state[None]).result, [result])


@pytest.mark.parametrize("simulations", [0, 32])
def test_a_network_that_learned_without_the_swap_plays_with_it(simulations):
    player = load_player(f"hex7:{simulations}", game={"name": "hex", "swap": True})
    centre, corner = player.evaluate("d4"), player.evaluate("a1")  # a proven win, and a loss
    assert centre.move == "swap" and corner.move != "swap"
    assert centre.value > 0.5 and corner.value > 0.5
    assert player.move() != "d4"


def test_a_swapped_game_is_judged_as_its_mirror_image():
    plain = load_player("hex7:0").evaluate("c2 d4 e3")
    swapped = load_player("hex7:0", game={"name": "hex", "swap": True}).evaluate("c2 swap d4 c5")
    assert swapped.value == pytest.approx(plain.value, abs=1e-5)
    assert swapped.policy["e2"] == pytest.approx(plain.policy["b5"], abs=1e-5)
