"""One simulation: descend from a root to a leaf, and back the leaf's values and proofs up."""

from collections.abc import Callable
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, inner_kernel
from azero.search.model import CHANCE
from azero.search.moves import (
    Visit,
    list_edges,
    list_statistics,
    list_tried_edges,
    normalise,
    visit_of,
)
from azero.search.proofs import prove_ancestors
from azero.search.tree import MEMO, UNTRIED, Forest, one_step_earlier

Select = Callable[[Visit, Array, Any], int]
Backup = Callable[[Visit, Array, Any], float]
Scratch = tuple[Array, Array]
"""Room for one node's moves, as `tree.new_moves` makes it."""


class NoSuchMoveError(Exception):
    """A rule selected an index outside its moves."""


class NoValueError(Exception):
    """A rule's backup gave no finite number."""


@inline_kernel
def descend(forest: Forest, leaves: Array, scratch: Scratch, select: Select, constants: Any) -> int:
    """Add leaves to the unfinished trees, each up to its share of `leaves`, and count them.

    It is compiled together with `select`, or runs as Python for a rule in plain NumPy.
    """
    per_tree = len(leaves) // len(forest.roots)
    room, statistics = scratch
    count = 0
    for tree in range(len(forest.roots)):
        full = count + per_tree
        collisions = 0
        while count < full and collisions <= per_tree and _is_unfinished(forest, tree):
            index = forest.roots[tree]
            while _is_inner(forest, index):
                moves = room[: list_edges(forest, index, room, forest.solver)]
                if forest.nodes[index]["mover"] == CHANCE:
                    choice = _outcome_due(moves, forest.values[index, 0])
                else:
                    list_statistics(forest, index, moves, statistics)
                    if forest.normalised:
                        normalise(moves, forest.least_spread)
                    choice = select(visit_of(forest, tree, index), moves, constants)
                index = _follow(forest, tree, index, moves, choice)
            if forest.nodes[index]["proven"] and not forest.own_backup:
                _add_visit(forest, index)
                continue
            if forest.nodes[index]["pending"]:  # it waits already, so only turn later ones away
                collisions += 1
            else:
                leaves[count] = index
                count += 1
            _add_pending(forest, index, 1)
    return count


@bare_kernel
def back_up(forest: Forest, leaves: Array) -> None:
    """Finish the simulations that waited for these leaves to be expanded."""
    for leaf in leaves:
        if forest.solver and forest.nodes[leaf].proven:
            prove_ancestors(forest, leaf)
        _add_visit(forest, leaf)
        _add_pending(forest, leaf, -forest.nodes[leaf].pending)


@inline_kernel
def revalue(forest: Forest, leaves: Array, scratch: Scratch, backup: Backup, constants: Any) -> int:
    """Let a rule's own `backup` replace the mover's mean, on the way from each leaf to its root."""
    room, statistics = scratch
    stretch = len(forest.nodes) // len(forest.roots)
    for leaf in leaves:
        index = forest.nodes[leaf]["parent"]
        while index >= 0:
            if forest.nodes[index]["mover"] == CHANCE:
                _weigh_outcomes(forest, index)
            elif not forest.nodes[index]["proven"]:
                moves = room[: list_tried_edges(forest, index, room)]
                list_statistics(forest, index, moves, statistics)
                value = backup(visit_of(forest, leaf // stretch, index), moves, constants)
                _set_value(forest, index, value)
            index = forest.nodes[index]["parent"]
    return len(leaves)


@inline_kernel
def _is_unfinished(forest: Forest, tree: int) -> bool:
    root = forest.nodes[forest.roots[tree]]
    return root.visits + root.pending <= forest.budgets[tree] and not root.proven


@inline_kernel
def _is_inner(forest: Forest, index: int) -> bool:
    return forest.nodes[index].visits > 0 and not forest.nodes[index].proven


@bare_kernel
def _outcome_due(moves: Array, value: float) -> int:
    """At a chance node: return the outcome whose visits lag its probability the most.

    This needs no random numbers. Equal outcomes take turns from one that the last digits of the
    node's `value` pick, so that few visits do not always find the same roll.
    """
    visits = 1 + moves["visits"].sum()
    best = 0
    best_lag = -np.inf
    first = int(abs(value) * 1e7)
    for turn in range(len(moves)):
        i = (first + turn) % len(moves)
        lag = moves[i].prior * visits - moves[i].visits
        if lag > best_lag:
            best, best_lag = i, lag
    return best


@inline_kernel
def _follow(forest: Forest, tree: int, index: int, moves: Array, choice: int) -> int:
    """Return the node after the chosen move, which is a new one if the move is untried."""
    if not 0 <= choice < len(moves):
        raise NoSuchMoveError
    node = forest.nodes[index]
    edge = forest.edges[moves[choice].edge]
    if edge.child == UNTRIED:
        edge.child = forest.roots[tree] + forest.sizes[tree]
        forest.sizes[tree] += 1
        child = forest.nodes[edge.child]
        child.parent = index
        child.action = edge.action
        child.depth = node.depth + 1
    if node.parent < 0:
        for i in range(len(moves)):
            forest.root_notes[moves[i].edge, MEMO] = moves[i].memo
    if len(forest.memos):
        for i in range(len(moves)):  # those of untried moves all go to node 0, which needs none
            forest.memos[forest.edges[moves[i].edge].child] = moves[i].memo
    return edge.child


@inline_kernel
def _add_visit(forest: Forest, leaf: int) -> None:
    """Give each node on a leaf's path a visit, with the leaf's weight, statistics and returns."""
    weight = forest.nodes[leaf].own_weight
    index = leaf
    while index >= 0:
        node = forest.nodes[index]
        node.visits += 1
        node.weight += weight
        for column in range(forest.statistics.shape[1]):
            forest.statistic_totals[index, column] += weight * forest.statistics[leaf, column]
        index = node.parent
    for seat in range(forest.values.shape[1]):
        _add_returns(forest, leaf, seat, weight)


@inner_kernel
def _add_returns(forest: Forest, leaf: int, seat: int, weight: float) -> None:
    """Add to each node on a leaf's path what one seat gets from that node on."""
    index = leaf
    value = forest.values[leaf, seat]
    while index >= 0:
        node = forest.nodes[index]
        if node.proven:
            value = forest.values[index, seat]
        if node.mover == CHANCE and index != leaf:
            due = node.weight * _expected(forest, index, seat)
            value = (due - forest.totals[index, seat]) / weight
        forest.totals[index, seat] += weight * value
        forest.squares[index, seat] += weight * value * value
        value = one_step_earlier(forest, index, seat, value)
        index = node.parent


@inner_kernel
def _expected(forest: Forest, index: int, seat: int) -> float:
    """Weigh a chance node's outcomes by their odds. Untried ones have the node's own value."""
    node = forest.nodes[index]
    mean = 0.0
    for edge in forest.edges[node.first_edge : node.first_edge + node.edge_count]:
        value = forest.values[index, seat]
        if edge.child != UNTRIED and forest.nodes[edge.child].visits:
            below = forest.totals[edge.child, seat] / np.float64(forest.nodes[edge.child].weight)
            value = one_step_earlier(forest, edge.child, seat, below)
        mean += edge.prior * value
    return mean


@bare_kernel
def _weigh_outcomes(forest: Forest, index: int) -> None:
    for seat in range(forest.values.shape[1]):
        forest.totals[index, seat] = forest.nodes[index].weight * _expected(forest, index, seat)


@inline_kernel
def _set_value(forest: Forest, index: int, value: float) -> None:
    if not np.isfinite(value):
        raise NoValueError
    node = forest.nodes[index]
    forest.totals[index, node.mover] = node.weight * value
    if forest.zero_sum:
        forest.totals[index, 1 - node.mover] = -node.weight * value


@inline_kernel
def _add_pending(forest: Forest, leaf: int, change: int) -> None:
    index = leaf
    while index >= 0:
        node = forest.nodes[index]
        node.pending += change
        index = node.parent
