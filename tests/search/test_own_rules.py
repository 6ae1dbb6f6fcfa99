"""A user's rule, in NumPy or as a kernel."""

import numpy as np
import pytest

import azero
from azero.search.game_model import GameModel
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.helpers import game_of, state_of

GAME, CONFIG = game_of("4x4"), SearchConfig(name="puct", simulations=60, fpu_reduction=0)


def opinions(states):
    rngs = [np.random.default_rng(state.astype(np.uint8).tolist()) for state in states]
    drawn = np.float32([rng.uniform(-1, 1, 17) for rng in rngs]).reshape(-1, 17)
    return drawn[:, 1:], drawn[:, 0]


def search_by(rule):
    return Search(GameModel(GAME, opinions, CONFIG), CONFIG, rule(CONFIG)).run(GAME.start_batch(1))


class InNumpy(azero.Rule):
    def select(self, node, moves):
        assert node.is_root == (not node.tree.state[:16].any())
        bonus = self.config.c_puct * moves.prior * np.sqrt(node.visits) / (1 + moves.visits)
        return np.argmax(moves.value + bonus)


class Delegating(azero.Puct):
    def select(self, node, moves):
        return super().select(node, moves)


@pytest.mark.parametrize("rule", [InNumpy, Delegating])
def test_puct_in_numpy_searches_as_the_kernel_does(rule):
    own, built_in = search_by(rule), search_by(azero.Puct)
    assert np.array_equal(own.roots[0].moves.visits, built_in.roots[0].moves.visits)
    assert own.values == built_in.values and own.roots[0].visits > 10


def test_a_rule_in_numpy_can_come_to_a_finished_game_again():
    config = CONFIG.changed(solver=False, forced_moves=False)
    game = game_of("4x4k3")
    search = Search(GameModel(game, opinions, config), config, Delegating(config))
    root = search.run(state_of(game, "a1 d4 a2 c4")).roots[0]
    assert root.child(root.moves.action[root.moves.visits.argmax()]).proven


@pytest.mark.parametrize(
    ("method", "mistake", "words"),
    [
        ("select", lambda self, node, moves: 99, "an index into moves"),
        ("select", lambda self, node, moves: 0.5, "an index into moves"),
        ("prepare", lambda self, priors, roots, rng: priors, "shape"),
        ("policy", lambda self, moves: moves.visits[0], r"shape \[1, 16\], not \[16\]"),
        ("policy", lambda self, moves: -moves.prior, "at least 0"),
        ("move", lambda self, moves: np.array([16]), "the column"),
        ("value", lambda self, moves, policy, roots: np.array([np.nan]), "finite"),
    ],
)
def test_a_mistake_names_the_class_and_its_line(method, mistake, words):
    place = rf"Wrong.{method} \(test_own_rules.py, line {mistake.__code__.co_firstlineno}\)"
    with pytest.raises(azero.InputError, match=f"{place}.*{words}"):
        search_by(type("Wrong", (azero.Puct,), {method: mistake}))


def test_a_root_that_is_decided_at_once_needs_no_visits():
    class Visits(azero.Puct):
        def policy(self, moves):
            return moves.visits

    search = Search(GameModel(GAME, opinions, CONFIG), CONFIG, Visits(CONFIG))
    found = search.run(state_of(GAME, "a1 b1 a2 b2 a3 b3"))
    assert GAME.move_name(found.actions[0]) == "a4" and found.policy.sum() == 1
