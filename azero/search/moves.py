"""What a rule is shown of a node: a Visit, and its edges as moves."""

from typing import Any, NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, inner_kernel, kernel
from azero.search.proofs import is_ruled_out
from azero.search.tree import KEPT, LOGIT, MEMO, UNTRIED, Forest, one_step_earlier

_ROUNDING = 1e-6
_VIRTUAL_LOSS = 0.1
"""A visit that waits for the model counts as this share of a lost one, so that the next descent
tends to go elsewhere. A whole loss would send it to moves that deserve no visit."""


class Visit(NamedTuple):
    """What a rule knows about the node where it selects or backs up."""

    visits: int
    """The node's own so far. The first was its evaluation."""
    weight: float
    """The sum of their weights."""
    value: float
    """The model's value for the mover, or the one that `Rule.assess` gave in its place."""
    variance: float
    """Of the values of its visits."""
    mover: int
    root_mover: int
    is_root: bool
    depth: int
    legal: int
    """Its moves, those that proofs have ruled out included."""
    simulations: int
    """The budget of the whole search."""
    kept: int
    """The part of that budget that an earlier search has made."""
    statistics: Array
    """The node's own numbers, in the order of `Rule.node_statistics`. They may be changed."""
    memory: Array
    """The `Rule.search_memory` numbers that all nodes of its search share. They may be changed."""
    random: float
    """From 0 to 1. It is another at each visit, and the same when the search is repeated."""
    tree: Any
    """For a rule in Python: its Node, with its state and all below it. A kernel gets its index."""


@inline_kernel
def visit_of(forest: Forest, tree: int, index: int) -> Visit:
    node = forest.nodes[index]
    return Visit(
        node.visits + node.pending,
        np.float64(node.weight) + node.pending,
        forest.values[index, node.mover],
        _variance(forest, index, node.mover),
        node.mover,
        forest.nodes[forest.roots[tree]].mover,
        node.parent < 0,
        node.depth,
        node.edge_count,
        forest.budgets[tree],
        forest.kept[tree],
        forest.statistics[index],
        forest.memory[tree],
        _random(forest, tree, index),
        index,
    )


@inner_kernel
def _random(forest: Forest, tree: int, index: int) -> float:
    """Hash a visit as SplitMix64 does. The root's first prior brings in any noise of self-play."""
    node = forest.nodes[index]
    root = forest.nodes[forest.roots[tree]]
    code = np.uint64(forest.edges[root.first_edge].prior * 2.0**52)
    code ^= np.uint64(abs(forest.values[index, 0]) * 2.0**40)
    for number in (node.visits + node.pending, node.depth + 0, node.action + 0):
        code = (code + np.uint64(number + 1)) * np.uint64(0x9E3779B97F4A7C15)
        code = (code ^ code >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return float((code ^ code >> np.uint64(27)) >> np.uint64(11)) / 2.0**53


@inline_kernel
def list_edges(forest: Forest, index: int, moves: Array, prune: bool) -> int:
    """Fill `moves` with a node's edges, and count them. With `prune`, proofs rule some out.

    An untried move gets the mixed value of the Gumbel paper: the model's value of the node,
    blended with those of the tried moves.
    """
    node = forest.nodes[index]
    seat = max(node.mover, 0)
    estimate = np.float64(forest.values[index, seat])
    node_result = estimate if node.proven and not node.settled else np.nan
    count = 0
    visits = 0
    mass = 0.0
    weighted = 0.0
    for edge in range(node.first_edge, node.first_edge + node.edge_count):
        move = moves[count]
        result = _describe(forest, edge, seat, moves, count)
        if node.parent < 0:
            move.logit = forest.root_notes[edge, LOGIT]
            move.memo = forest.root_notes[edge, MEMO]
            move.kept = forest.root_notes[edge, KEPT]
        if prune and is_ruled_out(node_result, result):
            continue
        count += 1
        if move.visits:
            visits += move.visits
            mass += move.prior
            weighted += move.prior * move.value
    mixed = (estimate + visits * weighted / mass) / (1 + visits) if visits else estimate
    for i in range(count):
        if moves[i].visits == 0:
            moves[i].value = mixed
    return count


@inline_kernel
def list_tried_edges(forest: Forest, index: int, moves: Array) -> int:
    """Fill `moves` with those of a node's edges that have visits, and count them."""
    node = forest.nodes[index]
    count = 0
    for edge in range(node.first_edge, node.first_edge + node.edge_count):
        if forest.edges[edge].child != UNTRIED:
            _describe(forest, edge, node.mover, moves, count)
            count += 1
    return count


@inline_kernel
def _describe(forest: Forest, edge: int, seat: int, moves: Array, row: int) -> float:
    """Fill in one move, but for an untried one's value. Return its proven result, or NaN."""
    move = moves[row]
    child = forest.edges[edge].child
    move.action = forest.edges[edge].action
    move.prior = forest.edges[edge].prior
    move.edge = edge
    move.visits = 0
    move.weight = 0
    move.variance = 0
    move.memo = 0
    result = np.nan
    if child != UNTRIED:
        below = forest.nodes[child]
        move.visits = below.visits + below.pending
        move.weight = below.weight + below.pending
        move.variance = _variance(forest, child, seat)
        if len(forest.memos):
            move.memo = forest.memos[child]
        losses = _VIRTUAL_LOSS * below.pending
        mean = (forest.totals[child, seat] - losses) / (below.weight + losses)
        if below.proven:
            mean = result = forest.values[child, seat]
        move.value = one_step_earlier(forest, child, seat, mean)
    return result


@inner_kernel
def _variance(forest: Forest, index: int, seat: int) -> float:
    node = forest.nodes[index]
    if node.proven or node.visits < 2:
        return 0.0
    mean = forest.totals[index, seat] / node.weight
    return max(0.0, forest.squares[index, seat] / node.weight - mean * mean)


@inline_kernel
def list_statistics(forest: Forest, index: int, moves: Array, statistics: Array) -> None:
    """Give each move the mean statistics of its visits. One without any gets the node's."""
    for column in range(statistics.shape[1]):
        for i in range(len(moves)):
            child = forest.edges[moves[i].edge].child
            source = child if child != UNTRIED and forest.nodes[child].visits else index
            total = forest.statistic_totals[source, column]
            statistics[i, column] = total / forest.nodes[source].weight


@bare_kernel
def list_rows(forest: Forest, nodes: Array, prune: bool, table: Array, statistics: Array) -> None:
    """Fill a row of an empty table with each node's moves, and pad it with the action -1."""
    for row in range(len(nodes)):
        moves = table[row]
        count = list_edges(forest, nodes[row], moves, prune)
        list_statistics(forest, nodes[row], moves[:count], statistics[row])
        for i in range(count, len(moves)):  # the first may hold one that was ruled out
            move = moves[i]
            move.action = -1
            move.visits = move.kept = move.edge = 0
            move.prior = move.value = move.logit = move.memo = 0
            move.weight = move.variance = 0


@bare_kernel
def normalise(moves: Array, least_spread: float) -> None:
    """Spread the values of one node's moves from -1 to 1. Padding is left alone.

    Where one seat plays for points, a move changes the return by a tiny share of all that can be
    won. So the values are normalised to the range that rules expect, much as in MuZero. Until two
    moves are tried, only noise sets them apart, and that is not stretched.
    """
    low, high = np.inf, -np.inf
    tried = 0
    for i in range(len(moves)):
        if moves[i].action >= 0:
            low, high = min(low, moves[i].value), max(high, moves[i].value)
            tried += moves[i].visits > 0
    least = max(least_spread * max(-low, high), _ROUNDING)
    spread = max(high - low, least if tried > 1 else 2.0)
    for i in range(len(moves)):
        if moves[i].action >= 0:
            moves[i].value = (2 * moves[i].value - low - high) / spread


@kernel
def normalised_rows(table: Array, least_spread: float) -> Array:
    """Return a copy of the roots' moves, [B, W], with each row normalised."""
    copy = table.copy()
    for row in range(len(copy)):
        normalise(copy[row], least_spread)
    return copy
