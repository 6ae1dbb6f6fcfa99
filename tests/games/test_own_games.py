"""Users' games that are broken in rare ways, or that are awkward to move between processes."""

import pickle
import threading

import numpy as np
import pytest

import azero
from azero import Board, BrokenGameError, InputError, check_game
from azero.envs import gymnasium_env, pettingzoo_env
from azero.games.hints import find_cycle
from azero.games.minimax import Solver
from azero.games.positions import random_ends
from tests.helpers import json_lines
from tests.toys import Hexapawn, Pile


class Halves(Pile):
    def result(self, state):
        return super().result(state) and super().result(state) / 2


class Ladder(Pile):
    """Only action 0 climbs, and all others end the game. The top rung leads back to the third."""

    def start(self):
        return np.array([1, 0], np.int32)

    def legal(self, state):
        return np.ones(9, bool)

    def step(self, state, action):
        above = 3 if state[0] == 8 else state[0] + 1
        return np.array([0 if action else above, 1 - state[1]], np.int32)


class Locked(Pile):
    def __init__(self, board, stones=9):
        super().__init__(board)
        self.lock, self.stones_at_first, self.note = threading.Lock(), stones, "built"
        self.begin = self.start  # refers back to the game

    def start(self):
        return np.array([self.stones_at_first, 0], np.int32)


class Planeless(Pile):
    action_planes, extra_actions = 0, 9


@pytest.mark.parametrize(
    "command",
    [
        ("arena", "boards=[3x3]", "players=[rules,random]"),
        ("analyze", "board=3x3", "player=rules"),
        ("play", "board=3x3", "player=rules"),
        ("bench", "boards=[3x3]"),
    ],
    ids=lambda command: command[0],
)
def test_every_command_checks_the_game(azero, command):
    assert "1, 0 or -1" in azero(*command, f"game={__name__}.Halves", status=2).err


@pytest.mark.parametrize(
    "entry",
    [
        lambda game: azero.load_player("rules", game=game),
        lambda game: azero.play_match("rules", "random", game=game),
        lambda game: azero.Position(game=game),
        gymnasium_env,
        pettingzoo_env,
    ],
)
def test_every_python_entry_checks_the_game(entry):
    with pytest.raises(BrokenGameError, match="1, 0 or -1"):
        entry(Halves(Board(3, 3)))


def test_a_game_is_checked_once_for_each_of_its_settings():
    class Counted(Pile):
        calls = 0

        def heuristic(self, state):
            Counted.calls += 1
            return 0

    counts = []
    for board in (Board(3, 3), Board(3, 3), Board(3, 3, 2)):
        azero.Position(game=Counted(board))
        counts.append(Counted.calls)
    assert 0 < counts[0] == counts[1] < counts[2]


def test_a_bad_result_that_the_check_missed_is_refused_in_play():
    with pytest.raises(InputError, match=r"1, 0 or -1 for the first player, not 0\.5"):
        Halves(Board(3, 3)).survey(np.array([[0, 1]]))


def test_a_cycle_that_random_games_miss_is_found():
    assert find_cycle(Ladder(Board(3, 3)), np.inf, np.random.default_rng(0)) == [0] * 8
    assert check_game(Ladder(Board(3, 3))) is None  # positions may repeat
    for game in (Pile(Board(3, 3)), Hexapawn(Board(3, 3))):  # their positions transpose
        assert find_cycle(game, np.inf, np.random.default_rng(0)) is None and game.solvable


def test_a_cycle_stops_no_solver_or_playout():
    game = Ladder(Board(3, 3))
    assert not game.solvable
    with pytest.raises(InputError, match="a position can come back"):
        Solver(game).values(game.start_batch(1))
    assert Solver(game, depth=12).best_moves(game.start_batch(1))[0] > 0
    game.legal = lambda state: np.arange(9) == 0
    assert game.survey(random_ends(game, game.start_batch(1), np.random.default_rng(0))).open[0]


def test_a_member_that_cannot_be_pickled_is_made_anew():
    game = Locked(Board(3, 3), stones=7)
    game.note = "changed"
    twin = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(game))))
    assert (twin.begin()[0], twin.note, twin.lock.locked()) == (7, "changed", False)


def test_such_a_game_plays_alike_on_two_workers(azero):
    common = f"game={__name__}.Locked", "+game.stones=8", "boards=[3x3]", "players=[rules,random]"
    for workers in (1, 2):
        azero("arena", *common, "games=60", "verdict=false", f"workers={workers}", f"out={workers}")
    assert json_lines("1/games.jsonl") == json_lines("2/games.jsonl")


def test_a_game_may_have_no_planes_of_actions_but_needs_some_action():
    assert azero.load_player("minimax", game=Planeless(Board(3, 3))).evaluate().value == 1
    with pytest.raises(BrokenGameError, match="counts that give 1 to"):
        check_game(type("Idle", (Pile,), {"action_planes": 0})(Board(3, 3)))
