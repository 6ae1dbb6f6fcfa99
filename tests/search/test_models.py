"""Search on models that are no game for two: their values are worked out by hand."""

import numpy as np
import pytest

from azero.search.model import CHANCE, Expansion, Model
from azero.search.search import Search
from azero.search.settings import SearchConfig

pytestmark = pytest.mark.parametrize("name", ["gumbel", "puct"])


class Graph(Model):
    """A node is (mover, [(child, probability, rewards), ...]), or the returns that end the game."""

    actions = 3

    def __init__(self, nodes, seats, discount=1.0):
        self.nodes, self.seats, self.discount = nodes, seats, discount

    def root(self, states):
        return self.describe(states, np.zeros((len(states), self.seats)))

    def step(self, states, actions):
        edges = [self.nodes[state][1][a] for state, a in zip(states, actions, strict=True)]
        rewards = [np.broadcast_to(edge[2], self.seats) for edge in edges]
        return self.describe(np.array([edge[0] for edge in edges]), rewards)

    def describe(self, states, rewards):
        count = len(states)
        found = Expansion(
            states=states,
            mover=np.zeros(count, np.int8),
            actions=np.full((count, self.actions), -1, np.int32),
            logits=np.zeros((count, self.actions), np.float32),
            values=np.zeros((count, self.seats), np.float32),
            rewards=np.float32(rewards),
            exact=np.zeros(count, bool),
        )
        for row, state in enumerate(states):
            if isinstance(self.nodes[state], list):
                found.values[row], found.exact[row] = self.nodes[state], True
                continue
            found.mover[row], edges = self.nodes[state]
            found.actions[row, : len(edges)] = range(len(edges))
            found.logits[row, : len(edges)] = np.log([edge[1] for edge in edges])
        return found


def choice(mover, *children, rewards=None):
    return mover, list(zip(children, [1] * 3, rewards or [0] * 3, strict=False))


def search(model, name):
    config = SearchConfig(name=name, simulations=4000, c_puct=1.0)
    found = Search(model, config).run(np.array([0]))
    return found.actions[0], found.roots[0]


def test_one_player_never_flips_a_sign(name):
    nodes = {0: choice(0, 1, 2), 1: [0.5], 2: choice(0, 3, 4), 3: [-1.0], 4: choice(0, 5, 3)}
    action, root = search(Graph(nodes | {5: [0.9]}, seats=1), name)
    assert action == 1 and root.moves.value == pytest.approx([0.5, 0.9], abs=0.02)


def test_each_of_three_players_follows_its_own_return(name):
    # Seat 1 would take node 4, and seat 2 node 5. If both meant to harm seat 0, it would go left.
    nodes = {0: choice(0, 1, 2), 1: choice(1, 3, 4), 2: choice(2, 5, 6)}
    nodes |= {3: [1, -1, 0], 4: [-0.2, 0.7, -0.5], 5: [0.4, -1, 0.6], 6: [-1, 1, 0]}
    action, root = search(Graph(nodes, seats=3), name)
    assert action == 1 and root.child(1).values == pytest.approx(nodes[5], abs=0.03)
    assert root.child(0).moves.visits.argmax() == 1


@pytest.mark.parametrize(("sure", "best"), [(0.1, 1), (0.5, 0)])
def test_chance_is_worth_its_expectation(name, sure, best):
    die = CHANCE, [(3, 0.5, 0), (4, 0.3, 0), (5, 0.2, 0)]
    nodes = {0: choice(0, 1, 2), 1: [sure, -sure], 2: die, 3: [1, -1], 4: [0, 0], 5: [-1, 1]}
    action, root = search(Graph(nodes, seats=2), name)
    assert action == best and root.moves.value[1] == pytest.approx(0.3, abs=0.02)
    outcomes = root.child(1).moves
    assert outcomes.visits == pytest.approx(outcomes.prior * outcomes.visits.sum(), abs=1)


@pytest.mark.parametrize(("discount", "best"), [(1.0, 1), (0.5, 0)])
def test_rewards_on_the_way_add_up_and_are_discounted(name, discount, best):
    nodes = {0: choice(0, 3, 1, rewards=[0.4, 0.1]), 1: choice(0, 2, rewards=[0.2])}
    nodes |= {2: choice(0, 3, rewards=[0.5]), 3: [0.0]}
    action, root = search(Graph(nodes, seats=1, discount=discount), name)
    patient = 0.1 + discount * 0.2 + discount**2 * 0.5
    assert action == best and root.moves.value == pytest.approx([0.4, patient], abs=0.02)
