"""Every game keeps the contract, and `check_game` catches each way to break it."""

import itertools
import runpy

import numpy as np
import pytest

from azero import Board, BrokenGameError, check_game
from azero.games.catalog import make_solver
from azero.games.positions import random_positions
from tests.helpers import EXAMPLES, game_of
from tests.toys import DiceRace, Hexapawn, Pawns, Pile, Shuttle

Hex = runpy.run_path(EXAMPLES / "hex.py")["Hex"]
GAMES = [
    *(game_of(board) for board in ("3x3", "4x3", "3x7", "6x6k4", "3x3k2")),
    *(game_of(board, "connect4") for board in ("7x6", "4x5", "11x4k3")),
    *(game_of(board, "othello") for board in ("4x4", "6x4", "10x10")),
    *(game_of(board, "hex") for board in ("3x3", "7x4")),
    *(game_of(board, "chess") for board in ("5x5", "8x8")),
    *(Hex(Board(5, 4)), Hexapawn(Board(3, 3)), Pile(Board(3, 3))),
    *(Pawns(Board(5, 5)), Pawns(Board(2, 6)), Shuttle(Board(6, 2))),
    *(DiceRace(Board(1, 1), players) for players in (1, 4)),
]


@pytest.mark.parametrize("game", GAMES, ids=lambda game: f"{game.name}-{game.board}")
def test_games_keep_the_contract(game):
    assert check_game(game, games=5) is None


@pytest.mark.parametrize(
    "game",
    [
        game_of("3x3"),
        game_of("4x4k3"),
        game_of("4x4"),
        game_of("5x4", "connect4"),
        game_of("5x4k3", "connect4"),
        game_of("4x5k2", "connect4"),
        game_of("5x4k4"),
        game_of("3x3", "hex"),
    ],
)
def test_tactics_keep_a_best_move_and_tell_only_true_results(game):
    rng, solver = np.random.default_rng(0), make_solver(game)
    states = random_positions(game, rng.integers(2, 20, 400), rng).states
    tactics, values = game.tactics(states), solver.values(states)
    assert (~tactics.open).sum() > 20
    assert np.array_equal(tactics.result[~tactics.open], values[~tactics.open])
    rows, actions = np.nonzero(tactics.moves)
    keeps = solver.values(game.step_batch(states[rows], actions)) == values[rows]
    assert set(rows[keeps]) == set(range(400))
    assert keeps[~tactics.open[rows]].all()


def in_place(self, state, action):
    state[:] = Hex.step(self, state, action)
    return state


def counts_forever(self, state, action):
    return state + np.array([1, 0], state.dtype)


def by_chance(self, state, action, toss=itertools.count()):  # noqa: B008
    return Hex.step(self, state, np.flatnonzero(self.legal(state))[next(toss) % 2 - 1])


def with_the_first_action(game, states, actions):
    return np.stack([game.step(state, actions[0]) for state in states])


def flipped(self, states):
    survey = Hex.survey(self, states)
    return survey._replace(result=-survey.result)


def unflipped(self, state):
    return np.stack([self.stones(state) == 1 + state[-1], self.stones(state) == 2 - state[-1]])


BROKEN = [
    (Hex, "symmetries", lambda s: [s.symmetry(np.asarray), s.symmetry(np.fliplr)], "symmetry 1"),
    (Hex, "symmetries", lambda s: [s.symmetry(np.flip)], "the identity included"),
    (Hex, "result", lambda s, state: None, "no legal move"),
    (Pile, "step", counts_forever, "never ends in"),
    (Hex, "step", in_place, r"step\(\) changes its input"),
    (Hex, "step", by_chance, "same state every time"),
    (Hex, "step", lambda s, state, a: Hex.step(s, state, a)[1:], "length and dtype"),
    (Hex, "step", lambda s, state, action: 1 / 0, "ZeroDivisionError.*test_contract.py, line"),
    (Hex, "start", lambda s: np.zeros((3, 3)), "one-dimensional array"),
    (Hex, "to_move", lambda s, state: -1, "0 or 1"),
    (Hex, "result", lambda s, state: (None, 1, 2)[state[-1]], "1, 0 or -1"),
    (Hex, "result", lambda s, state: 0, "over at the start"),
    (Hex, "legal", lambda s, state: np.flatnonzero(state[:-2] == 0), "boolean array of length 16"),
    (Hex, "encode", lambda s, state: state, "one shape"),
    (Hex, "encode", lambda s, state: np.full((1, 4, 4), np.nan), "finite"),
    (Hex, "move_name", lambda s, action: "same", "two legal moves one name"),
    (Hex, "move_name", lambda s, action: f"to {action}", "hold a space"),
    (Hex, "step_batch", lambda s, states, actions: states.copy(), "disagrees with step"),
    (Hex, "step_batch", with_the_first_action, "each row of a batch"),
    (Hex, "survey", flipped, "survey.. disagrees"),
    (Hex, "encode_batch", lambda s, states, _: np.zeros((2, 4, 4, 4)), "disagrees with encode"),
    (Hex, "heuristic", lambda s, state: 0.5, "must return an integer"),
    (Hex, "result", lambda s, state: (None, 0.5, -0.5)[state[-1]], "1, 0 or -1"),
    (Hex, "rule_moves", lambda s, states: np.ones((1, 16), bool), "only legal ones"),
    (Pawns, "encode", unflipped, r"encode\(\) and the actions disagree"),
    (Hex, "odds", lambda s, state: None, "set has_chance"),
    (DiceRace, "odds", lambda s, state: np.ones(8), "probabilities that sum to 1"),
    (DiceRace, "odds", lambda s, state: np.ones(8) / 8, r"legal\(\) must list what odds"),
    (DiceRace, "returns", lambda s, state: [0, 0], "seats is 3"),
    (DiceRace, "returns", lambda s, state: state[:3] * 1000, "beyond return_scale"),
    (DiceRace, "to_move", lambda s, state: 3, "0 or 1 or 2"),
]


@pytest.mark.parametrize(("base", "method", "fault", "message"), BROKEN)
def test_each_broken_promise_is_explained(base, method, fault, message):
    fault.__name__ = method
    board = Board(4, 4) if base in (Hex, Pawns) else Board(3, 3)
    with pytest.raises(BrokenGameError, match=message):
        check_game(type("Broken", (base,), {method: fault})(board))
