"""Gumbel search beside DeepMind's mctx, on the same random trees and with the same noise."""

from functools import partial

import numpy as np
import pytest

from azero.search.model import Expansion, Model
from azero.search.rules.gumbel import Gumbel
from azero.search.search import Search
from azero.search.settings import SearchConfig

ACTIONS, STATES, ROOTS = 12, 5000, 64
RNG = np.random.default_rng(0)
LOGITS = RNG.normal(size=(STATES, ACTIONS)).astype(np.float32)
VALUES = RNG.uniform(-1, 1, STATES).astype(np.float32)
REWARDS = RNG.uniform(-0.1, 0.1, STATES).astype(np.float32)
NEXT = RNG.integers(STATES, size=(STATES, ACTIONS))


class Tables(Model):
    """Two players take turns for ever. A state is a row of the tables, and the seat that moves."""

    actions = ACTIONS

    def root(self, states):
        rows, for_mover = states[:, 0], np.float32(np.where(states[:, 1:] == [0, 1], 1, -1))
        return Expansion(
            states=states,
            mover=states[:, 1].astype(np.int8),
            actions=np.tile(np.arange(ACTIONS, dtype=np.int32), (len(rows), 1)),
            logits=LOGITS[rows],
            values=VALUES[rows, None] * for_mover,
            rewards=REWARDS[rows, None] * -for_mover,
            exact=np.zeros(len(rows), bool),
        )

    def step(self, states, actions):
        return self.root(np.stack([NEXT[states[:, 0], actions], 1 - states[:, 1]], axis=1))


def search_by_mctx(config):
    mctx, jax = pytest.importorskip("mctx"), pytest.importorskip("jax")
    logits, values, rewards, following = map(jax.numpy.asarray, (LOGITS, VALUES, REWARDS, NEXT))

    def step(_, key, actions, rows):
        rows = following[rows, actions]
        discount = -jax.numpy.ones(len(rows))
        found = {"prior_logits": logits[rows], "value": values[rows], "reward": rewards[rows]}
        return mctx.RecurrentFnOutput(discount=discount, **found), rows

    rows = jax.numpy.arange(ROOTS)
    root = mctx.RootFnOutput(prior_logits=logits[rows], value=values[rows], embedding=rows)
    scales = {"value_scale": config.c_scale, "maxvisit_init": config.c_visit}
    return mctx.gumbel_muzero_policy(
        *((), jax.random.key(0), root, step, config.simulations),
        max_num_considered_actions=config.candidates,
        qtransform=partial(mctx.qtransform_completed_by_mix_value, rescale_values=False, **scales),
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"simulations": 64, "candidates": 4},
        # mctx picks a phase's contenders one by one, while its scale grows with the visits. We pick
        # them together, as the paper does. With a scale that hardly grows, that is the same.
        {"simulations": 16, "candidates": 8, "c_visit": 50_000.0, "c_scale": 6e-5},
    ],
)
def test_the_visits_the_policy_and_the_move_are_those_of_mctx(settings):
    config = SearchConfig(**settings)
    theirs = search_by_mctx(config)

    class SameNoise(Gumbel):
        def prepare(self, priors, roots, rng):
            return priors, np.log(priors) + np.asarray(theirs.search_tree.extra_data.root_gumbel)

    states = np.stack([np.arange(ROOTS), np.zeros(ROOTS, int)], axis=1)
    ours = Search(Tables(), config, SameNoise(config)).run(states)
    summary = theirs.search_tree.summary()
    assert np.array_equal([root.moves.visits for root in ours.roots], summary.visit_counts)
    assert np.allclose([root.values[0] for root in ours.roots], summary.value, atol=1e-4)
    assert np.allclose(ours.policy, theirs.action_weights, atol=1e-4)
    assert np.array_equal(ours.actions, theirs.action)
