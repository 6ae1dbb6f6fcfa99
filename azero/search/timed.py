"""Search by the clock, as an engine does, and not for a number of simulations."""

import time
from collections.abc import Iterator

import numpy as np

from azero.base.arrays import Array
from azero.search.result import SearchResult
from azero.search.search import Search, Trees
from azero.search.settings import MAX_SIMULATIONS
from azero.search.tree import EDGE

MAX_EDGES = 6 * 10**6
"""Moves held in trees at once. It keeps an engine within the 350 MB that Gomocup allows."""
_MOST_LEAVES, _VISITS_PER_LEAF = 16, 32
"""The leaves per call rise with the tree: virtual loss distorts only a small one."""


def search_until(search: Search, deadline: float, states: Array) -> SearchResult:
    """Search until `time.monotonic()` is `deadline`, or the trees are full.

    The budget is always what the pace so far would reach by then. So sequential halving ends
    on time, and the last call of the model is no larger than the time left allows.
    """
    began = time.monotonic()
    trees = Trees(search, states, _largest_budgets(search, states), None, thorough=False)
    most = trees.forest.budgets.copy()
    while (now := time.monotonic()) < deadline:
        pace = (deadline - began) / max(now - began, 1e-6)
        visits = trees.visits()
        trees.forest.budgets[:] = np.minimum(most, visits * pace)
        if not trees.simulate(_leaves_per_call(trees)):
            break
    search.simulations += int((trees.visits() - 1).sum())
    return trees.conclude(None)


def keep_searching(search: Search, states: Array, seconds: float) -> Iterator[SearchResult]:
    """Yield the conclusions every so many `seconds`, until the trees are full."""
    trees = Trees(search, states, _largest_budgets(search, states), None, thorough=True)
    due = time.monotonic() + seconds
    while trees.simulate(_leaves_per_call(trees)):
        if time.monotonic() >= due:
            yield trees.conclude(None)
            due = time.monotonic() + seconds
    yield trees.conclude(None)


def _largest_budgets(search: Search, states: Array) -> Array:
    state = search.model.node_bytes // EDGE.itemsize
    edges_per_step = len(states) * (search.model.most_moves(states) + state)
    room = min(MAX_SIMULATIONS, max(1, MAX_EDGES // edges_per_step - 1))
    return np.full(len(states), room)


def _leaves_per_call(trees: Trees) -> int:
    leaves = min(_MOST_LEAVES, 1 + int(trees.visits().max()) // _VISITS_PER_LEAF)
    return max(leaves, trees.config.leaves)
