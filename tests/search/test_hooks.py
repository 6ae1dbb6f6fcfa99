"""What a rule can put into the tree: statistics, weights, memos and a backup."""

import numpy as np
import pytest

import azero
from azero import Board
from azero.games.positions import random_positions
from azero.search.game_model import model_of
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.helpers import game_of
from tests.search.test_own_rules import GAME, opinions, search_by
from tests.toys import Wager

PLAIN = SearchConfig(name="puct", simulations=80, solver=False, forced_moves=False)


def grow(rule, game=GAME, evaluate=opinions, config=PLAIN, plies=(2, 5)):
    states = random_positions(game, np.array(plies), np.random.default_rng(0)).states
    return Search(model_of(game, evaluate, config), config, rule(config)).run(states).roots


def children(node):
    return [child for action in node.moves.action if (child := node.child(action))]


def nodes_below(node):
    return [node, *(below for child in children(node) for below in nodes_below(child))]


def stones(states):
    return np.count_nonzero(np.atleast_2d(states)[:, :16], axis=1)


class Weighing(azero.Puct):
    node_statistics = ("stones",)

    def assess(self, leaves):
        rows = np.flatnonzero(leaves.actions >= 0)
        cells = rows, leaves.actions[rows]
        assert (leaves.game.stones(leaves.states[0]) != 0).sum() == stones(leaves.states)[0]
        assert leaves.states[cells].all() and not leaves.parent_states[cells].any()
        return {"stones": stones(leaves.states), "weight": 1 / (1 + stones(leaves.states))}


@pytest.mark.parametrize("leaves", [1, 8])
def test_each_node_has_the_weighted_means_of_the_evaluations_below_it(leaves):
    for root in grow(Weighing, config=PLAIN.changed(leaves=leaves)):
        for node in [root, *children(root)]:
            below = nodes_below(node)
            counts = np.array([stones(n.state)[0] for n in below])
            weights = np.array([n.visits if n.proven else 1 for n in below]) / (1 + counts)
            values = np.array([n.estimates[0] for n in below])
            assert node.weight == pytest.approx(weights.sum(), rel=1e-4)
            assert node.values[0] == pytest.approx(np.average(values, weights=weights), abs=1e-4)
            assert node.statistics["stones"] == pytest.approx(np.average(counts, weights=weights))
            if node is not root:
                (move,) = [
                    m
                    for m in root.moves
                    if root.child(m.action) is not None
                    and np.array_equal(root.child(m.action).state, node.state)
                ]
                assert move.stones == pytest.approx(node.statistics["stones"])
                spread = np.average((values - node.values[0]) ** 2, weights=weights)
                assert move.variance == pytest.approx(spread, abs=1e-4)


class Minimax(azero.Puct):
    def backup(self, node, moves):
        return moves.value.max()


@azero.kernel
def _best(node, moves, constants):
    return moves.value.max()


class Mean(azero.Puct):
    def backup(self, node, moves):
        return super().backup(node, moves)


class CompiledMinimax(Mean):
    """Its kernel replaces the method that it inherits."""

    backup_kernel = _best


class FirstMove(azero.Puct):
    def select(self, node, moves):
        return 0


class PuctAgain(FirstMove):
    select_kernel = staticmethod(azero.Puct.select_kernel)


def test_a_select_kernel_replaces_an_inherited_select():
    def visits(rule):
        return [root.moves.visits.tolist() for root in grow(rule)]

    assert visits(PuctAgain) == visits(azero.Puct) != visits(FirstMove)


def expectimax(node):
    """Return the first player's value, from the evaluations at the tree's leaves alone."""
    if not children(node):
        return node.estimates[0]
    if node.mover >= 0:
        return (min if node.mover else max)(map(with_reward, children(node)))
    outcomes = [node.child(action) for action in node.moves.action]
    return node.moves.prior @ [with_reward(c) if c else node.estimates[0] for c in outcomes]


def with_reward(node):
    return node.rewards[0] + expectimax(node)


@pytest.mark.parametrize(
    ("rule", "changes"),
    [(Minimax, {}), (CompiledMinimax, {"leaves": 8}), (CompiledMinimax, {"simulations": 3000})],
)
def test_a_backup_of_the_best_move_gives_the_minimax_value_of_the_tree(rule, changes):
    game = game_of("3x3")
    roots = grow(
        rule, game, lambda s: (opinions(s)[0][:, :9], opinions(s)[1]), PLAIN.changed(**changes)
    )
    for root in roots:
        assert root.values.tolist() == pytest.approx(
            [expectimax(root), -expectimax(root)], abs=1e-5
        )


def test_with_dice_that_backup_gives_the_expectimax_value():
    game = Wager(Board(3, 3))

    def evaluate(states):
        logits, values = opinions(states)
        return logits[:, : game.actions], values

    for root in grow(CompiledMinimax, game, evaluate, plies=(0, 1)):
        assert any(node.mover < 0 and children(node) for node in nodes_below(root))
        assert root.values[0] == pytest.approx(expectimax(root), abs=1e-4)


def test_the_default_backup_in_python_is_the_built_in_mean():
    for own, built_in in zip(grow(Mean), grow(azero.Puct), strict=True):
        assert np.array_equal(own.moves.visits, built_in.moves.visits)
        assert own.values == pytest.approx(built_in.values, abs=1e-5)


class Counting(azero.Puct):
    def select(self, node, moves):
        assert node.depth == stones(node.tree.state)[0] and node.root_mover == 0
        assert np.array_equal(moves.memo, moves.visits)
        choice = super().select(node, moves)
        moves.memo[choice] += 1
        return choice


def test_a_memo_lasts_at_every_node():
    root = search_by(Counting).roots[0]
    assert any(child.moves.memo.sum() > 2 for child in children(root))


class Noting(azero.Puct):
    search_memory = 3

    def assess(self, leaves):
        np.add.at(leaves.memory[:, 0], leaves.searches, 1)
        return {}

    def select(self, node, moves):
        node.memory[1:] += node.is_root, node.is_root * node.random
        return int(node.random * len(moves))


def test_each_search_has_its_own_memory_and_random_numbers_that_repeat():
    roots = grow(Noting)
    for root, again in zip(roots, grow(Noting), strict=True):
        nodes, descents, draws = root.memory
        assert (nodes, descents) == (len(nodes_below(root)), 80) and 30 < draws < 50
        assert np.array_equal(root.memory, again.memory) and root.moves.visits.max() < 20
    assert roots[0].memory[2] != roots[1].memory[2]


class Hopeful(azero.Puct):
    def assess(self, leaves):
        return {"values": np.full_like(leaves.values, 0.25)}


def test_other_values_replace_the_networks_but_no_known_result():
    nodes = [node for root in grow(Hopeful, game_of("4x4k3")) for node in nodes_below(root)]
    assert {abs(float(node.estimates[0])) for node in nodes if node.proven} == {1}
    assert {float(node.estimates[0]) for node in nodes if not node.proven} == {0.25}


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"backup": lambda self, node, moves: np.nan}, "Wrong.backup.*finite number"),
        ({"backup": lambda self, node, moves: moves.value}, "Wrong.backup.*finite number"),
        ({"assess": lambda self, leaves: {"weight": 0 * leaves.mover}}, "weights above 0"),
        ({"assess": lambda self, leaves: {"weights": leaves.mover}}, "not return 'weights'"),
        ({"node_statistics": ("draw",)}, "return 'draw'"),
        ({"node_statistics": ("prior",)}, "cannot call a statistic 'prior'"),
        (
            {"backup_kernel": azero.kernel(lambda node, moves, constants: node.draw)},
            r"Wrong.backup_kernel \(test_hooks.py, line \d+\): Unknown attribute 'draw'. A node's",
        ),
        ({"node_statistics": "draw"}, "tuple of names"),
    ],
)
def test_a_mistake_is_named(members, words):
    with pytest.raises(azero.InputError, match=words):
        search_by(type("Wrong", (azero.Puct,), members))


class Scoring(azero.Puct):
    network_outputs = node_statistics = ("score",)


def test_a_node_carries_the_networks_own_output_or_the_missing_one_is_named():
    import torch

    player = azero.load_player("othello8:8", search={"_target_": Scoring})
    node = player._agent.tree(player.game, player.position("f5").state)
    leaf = next(below for below in nodes_below(node) if below.visits == 1)
    planes = torch.from_numpy(player.game.encode_batch(leaf.state[None], True))
    score = azero.load_network("othello8")(planes)["score"].item()
    assert leaf.statistics["score"] == pytest.approx(score, abs=1e-4) and abs(score) > 1e-3
    with pytest.raises(azero.InputError, match="needs the output score"):
        azero.load_player("tictactoe:8", search={"_target_": Scoring}).move()
