"""Search by the clock, as an engine does, and not for a number of simulations."""

import time
from collections.abc import Iterator

import numpy as np

from azero.base.arrays import Array
from azero.search.kept import edges_while_copying
from azero.search.result import SearchResult
from azero.search.search import Kept, Search, Trees
from azero.search.settings import MAX_SIMULATIONS
from azero.search.tree import EDGE

MAX_EDGES = 6 * 10**6
"""Moves held in trees at once. It keeps an engine within the 350 MB that Gomocup allows."""


def open_ended(search: Search, states: Array, thorough: bool, kept: Kept = ()) -> Trees:
    """Return trees that may grow until they are full."""
    state = search.model.node_bytes // EDGE.itemsize
    edges_per_step = len(states) * (search.model.most_moves(states) + state)
    room = min(MAX_SIMULATIONS, max(1, MAX_EDGES // edges_per_step - 1))
    budgets = np.full(len(states), room)
    kept = [node if node and edges_while_copying(node) <= MAX_EDGES else None for node in kept]
    if kept and not search.config.count_kept:
        budgets = np.maximum(1, budgets - [node.visits if node else 0 for node in kept])
    return Trees(search, states, budgets, None, thorough, kept)


def search_until(trees: Trees, deadline: float) -> SearchResult:
    """Search until `time.monotonic()` is `deadline`, or the trees are full.

    The budget is always what the pace so far would reach by then. So sequential halving ends
    on time, and the last call of the model is no larger than the time left allows.
    """
    began = time.monotonic()
    most = trees.forest.budgets.copy()
    while (now := time.monotonic()) < deadline:
        pace = (deadline - began) / max(now - began, 1e-6)
        expected = trees.forest.kept + (1 + trees.new_simulations()) * pace
        trees.forest.budgets[:] = np.minimum(most, expected)
        if not trees.simulate():
            break
    return trees.conclude(None)


def keep_searching(trees: Trees, seconds: float) -> Iterator[SearchResult]:
    """Yield the conclusions every so many `seconds`, until the trees are full."""
    due = time.monotonic() + seconds
    while trees.simulate():
        if time.monotonic() >= due:
            yield trees.conclude(None)
            due = time.monotonic() + seconds
    yield trees.conclude(None)
