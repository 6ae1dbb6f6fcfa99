import numpy as np
import pytest

from azero import Board
from azero.games.catalog import make_solver
from azero.games.minimax import WIN
from azero.games.positions import all_positions, random_positions
from azero.search.game_model import GameModel
from azero.search.result import best_line
from azero.search.rules.gumbel import halving_width
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.helpers import game_of, state_of
from tests.toys import Hexapawn, Pile

RULES = pytest.mark.parametrize("name", ["gumbel", "puct"])


class Blank:
    """An evaluator that knows nothing, or returns what it is told."""

    def __init__(self, game, logits=lambda states: 0, values=lambda states: 0):
        self.game, self.logits, self.values, self.seen = game, logits, values, []

    def __call__(self, states):
        self.seen.append(states.copy())
        logits = np.zeros((len(states), self.game.actions), np.float32) + self.logits(states)
        return logits.astype(np.float32), np.float32(np.zeros(len(states)) + self.values(states))


def search_on(game, evaluator=None, **settings):
    config = SearchConfig(**settings)
    return Search(GameModel(game, evaluator or Blank(game), config), config)


@RULES
@pytest.mark.parametrize(("forced", "leaves"), [(True, 1), (False, 1), (False, 8)])
@pytest.mark.parametrize("game", [game_of("3x3"), Hexapawn(Board(3, 3)), Pile(Board(3, 3))])
def test_enough_simulations_find_the_true_value_and_a_best_move(game, name, forced, leaves):
    positions, solver = all_positions(game, 5000), make_solver(game)
    states = positions.states[::-1][: 3000 : max(1, len(positions) // 300)].copy()
    search = search_on(game, name=name, simulations=400, forced_moves=forced, leaves=leaves)
    found = search.run(states, thorough=True)
    actions, policy, values = found.actions, found.dense_policy(game.actions), found.values
    truth, survey = solver.values(states), game.survey(states)
    assert np.allclose(values, truth * survey.sign, atol=0.1)
    assert np.array_equal(solver.values(game.step_batch(states, actions)), truth)
    assert np.allclose(policy.sum(axis=1), 1) and not policy[~survey.moves].any()


@RULES
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("plies", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("solver", [True, False])
def test_a_win_in_one_two_and_three_moves_has_the_movers_sign(name, seat, plies, solver):
    game, rng = game_of("4x3k3"), np.random.default_rng(0)
    states = random_positions(game, rng.integers(3, 9, 3000), rng).states
    sign = 1 if plies % 2 else -1
    wanted = make_solver(game).best_moves(states)[0] == sign * (WIN - plies)
    states = states[wanted & (game.survey(states).player == seat)][:4]
    assert len(states)
    settings = {"simulations": 3000, "solver": solver, "forced_moves": False, "candidates": 12}
    assert (search_on(game, name=name, **settings).run(states).values * sign > 0.3).all()


@RULES
def test_the_evaluators_values_have_the_movers_sign_at_every_depth(name):
    game = game_of("9x9k9")

    def holds_e5(states):
        return np.where(states[:, 40] == 1 + states[:, -2], 0.8, -0.8) * (states[:, 40] != 0)

    for moves in ("-", "a1"):
        blank = Blank(game, lambda states: np.arange(81) == 40, holds_e5)
        result = search_on(game, blank, name=name, simulations=200).run(state_of(game, moves))
        assert result.actions == 40 and result.values > 0.6


@RULES
@pytest.mark.parametrize("mass", [1e4, 3e38])
def test_a_network_with_all_its_mass_on_illegal_moves(name, mass):
    game = game_of("4x4")
    blank = Blank(game, lambda states: np.where(states[:, :16] != 0, mass, -mass))
    states = state_of(game, "a1 b2 c3")
    result = search_on(game, blank, name=name).run(states, rng=np.random.default_rng(0))
    legal = game.survey(states).moves
    assert legal[0, result.actions[0]] and np.isfinite(result.values).all()
    assert result.dense_policy(16)[legal].sum() == pytest.approx(1)


@RULES
@pytest.mark.parametrize("simulations", [1, 2, 3, 7])
@pytest.mark.parametrize("forced", [True, False])
def test_one_legal_move_or_fewer_simulations_than_candidates(name, simulations, forced):
    game, rng = game_of("3x3"), np.random.default_rng(0)
    states = all_positions(game, 5000).states
    search = search_on(game, name=name, simulations=simulations, candidates=16, forced_moves=forced)
    result, legal = search.run(states, rng=rng), game.survey(states).moves
    assert (legal.sum(axis=1) == 1).any()
    assert legal[np.arange(len(states)), result.actions].all()
    assert np.allclose((result.dense_policy(9) * legal).sum(axis=1), 1, atol=1e-5)
    assert (abs(result.values) <= 1 + 1e-6).all()


@RULES
def test_noise_is_in_self_play_only_at_the_root_only_on_legal_moves_only(name):
    game, rng = game_of("5x5"), np.random.default_rng(0)
    states, search = np.repeat(state_of(game, "a1 b2"), 40, axis=0), search_on(game, name=name)
    assert len(set(search.run(states).actions)) == 1
    found = search.run(states, rng=rng)
    assert len(set(found.actions)) > 5
    root = found.roots[0]
    assert root.moves.action.tolist() == np.flatnonzero(game.legal(states[0])).tolist()
    assert (np.ptp(root.moves.prior) > 0) == (name == "puct")
    children = [root.child(move.action) for move in root.moves if move.visits]
    assert children and all(np.ptp(child.moves.prior) == 0 for child in children)


def test_gumbel_samples_its_moves_from_the_prior_when_values_are_equal():
    game, logits = game_of("9x9k9"), np.where(np.arange(81) < 2, [np.log(3)] + [0] * 80, -30)
    search = search_on(game, Blank(game, lambda states: logits), simulations=4)
    result = search.run(game.start_batch(2000), rng=np.random.default_rng(0))
    assert np.mean(result.actions == 0) == pytest.approx(0.75, abs=0.03)
    assert np.allclose(result.policy[:, :2], [0.75, 0.25], atol=1e-4)


def test_sequential_halving_follows_the_paper():
    widths = [halving_width(8, 48, spent) for spent in range(48)]
    assert widths == [8] * 16 + [4] * 16 + [2] * 16
    game = game_of("9x9k9")
    (root,) = search_on(game, simulations=48).run(game.start_batch(1)).roots
    assert sorted(root.moves.visits)[-9:] == [0, 2, 2, 2, 2, 6, 6, 14, 14]


@RULES
def test_sure_results_and_only_moves_cost_no_evaluation(name):
    game = game_of("4x4k3")
    blank = Blank(game)
    search = search_on(game, blank, name=name, simulations=300, cache=False)
    assert search.run(state_of(game, "b2 a1")).values == 1
    tactics = game.tactics(np.concatenate(blank.seen))
    assert tactics.open.all() and (tactics.moves.sum(axis=1) > 1).all()
    assert search.counts["simulations"] < 300


def test_virtual_loss_collects_distinct_leaves_in_fewer_calls():
    game = game_of("9x9k9")
    blank = Blank(game)
    search = search_on(game, blank, name="puct", simulations=64, leaves=8, cache=False)
    search.run(game.start_batch(1))
    assert (
        search.counts["simulations"] == 64 and [len(batch) for batch in blank.seen] == [1] + [8] * 8
    )
    assert len(np.unique(blank.seen[1], axis=0)) == 8


@RULES
def test_the_best_line_of_a_proven_win_ends_in_that_win(name):
    game = game_of("3x3")
    state = state_of(game, "b2 a2")
    search = search_on(game, name=name, simulations=500)
    found = search.run(state, thorough=True)
    for action in best_line(
        game, search.config, found.roots[0].state, found.roots[0], int(found.actions[0])
    ):
        assert game.legal(state[0])[action]
        state = game.step_batch(state, np.array([action]))
    assert game.result(state[0]) == 1


def test_softening_lets_a_search_correct_a_network_that_is_too_sure():
    game = game_of("3x3")

    def biased(states):  # it all but rules out a3, the only move that does not lose
        logits = np.zeros((len(states), 9), np.float32)
        logits[:, 0] = -12
        return logits, np.zeros(len(states), np.float32)

    def move(softening):
        plain = {"solver": False, "forced_moves": False, "simulations": 400}
        search = search_on(game, biased, name="puct", softening=softening, **plain)
        return game.move_name(search.run(state_of(game, "a1 b2 a2")).actions[0])

    assert move(1.0) != "a3" and move(8.0) == "a3"


def test_a_tree_has_edges_for_legal_moves_only_and_a_large_batch_is_split(monkeypatch):
    game = Hexapawn(Board(3, 3))
    whole = search_on(game, solver=False).run(game.start_batch(6))
    assert whole.policy.shape == (6, 3) and len(whole.roots[0].moves) == 3
    monkeypatch.setattr("azero.search.search.MAX_EDGES", 2 * 17 * 3)
    split = search_on(game, solver=False).run(game.start_batch(6))
    assert np.array_equal(split.policy, whole.policy) and not split.roots


def test_each_root_may_have_its_own_budget():
    game = game_of("9x9k9")
    found = search_on(game).run(game.start_batch(3), np.array([1, 5, 40]))
    assert [root.moves.visits.sum() for root in found.roots] == [1, 5, 40]
    assert [root.child(root.moves.visits.argmax()).simulations for root in found.roots] == [
        1,
        5,
        40,
    ]
