"""Search by a clock. Here the clock counts evaluations, so that nothing depends on speed."""

import numpy as np
import pytest

from azero.search import search, timed
from azero.search.game_model import GameModel
from azero.search.settings import SearchConfig
from tests.helpers import game_of, state_of


class Metered:
    """An evaluator without opinions, which is also the clock: each state takes one second."""

    def __init__(self, game):
        self.game, self.now, self.largest = game, 0, 0

    def __call__(self, states):
        self.now, self.largest = self.now + len(states), max(self.largest, len(states))
        count = len(states)
        return np.zeros((count, self.game.actions), np.float32), np.zeros(count, np.float32)

    def monotonic(self):
        return self.now


@pytest.fixture
def think(monkeypatch):
    def run(board, moves, deadline, name="puct"):
        game = game_of(board)
        meter = Metered(game)
        monkeypatch.setattr(timed, "time", meter)
        config = SearchConfig(name=name, cache=False, leaves=None)
        searcher = search.Search(GameModel(game, meter, config), config)
        trees = timed.open_ended(searcher, state_of(game, moves), thorough=False)
        action = timed.search_until(trees, deadline).actions[0]
        return game.move_name(action), meter

    return run


@pytest.mark.parametrize("name", ["puct", "gumbel"])
@pytest.mark.parametrize("deadline", [5, 900])
def test_it_uses_its_time_and_no_more(think, name, deadline):
    _, meter = think("9x9k5", "e5", deadline, name)
    assert deadline <= meter.now <= deadline + 1
    assert meter.largest == (1 if deadline == 5 else 16)


def test_a_deadline_in_the_past_still_gives_the_forced_move(think):
    move, meter = think("3x3", "a1 b2 a2", -1)
    assert (move, meter.now) == ("a3", 1)


def test_a_proof_or_an_only_move_ends_it_early(think):
    move, meter = think("6x6k4", "c3 a6 d3 f6", 10**6)
    assert move in ("b3", "e3") and meter.now < 100
    assert think("9x9k5", "a1 a9 a2 c9 a3 e9 a4", 10**6)[1].now <= 2


def test_a_full_tree_ends_it(think, monkeypatch):
    monkeypatch.setattr(timed, "MAX_EDGES", 80 * 200)
    assert think("9x9k5", "e5", 10**6)[1].now == 200


@pytest.mark.parametrize(("room", "is_kept"), [(1000, True), (100, False)])
def test_a_tree_is_kept_only_if_its_copy_fits_beside_it(monkeypatch, room, is_kept):
    game, config = game_of("9x9k5"), SearchConfig(name="puct", simulations=199)
    searcher = search.Search(GameModel(game, Metered(game), config), config)
    result = searcher.run(game.start_batch(1))
    node = result.roots[0].child(result.actions[0])
    monkeypatch.setattr(timed, "MAX_EDGES", 81 * room)
    trees = timed.open_ended(searcher, node.state[None], thorough=False, kept=[node])
    assert trees.visits()[0] == (node.visits if is_kept else 1) and node.visits > 1
