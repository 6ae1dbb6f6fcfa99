"""One simulation: descend from a root to a leaf, and back the leaf's values and proofs up."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, inner_kernel, kernel
from azero.search.model import CHANCE
from azero.search.tree import MOVE, UNTRIED, Forest

_LEAST_SPREAD = 1e-6


@bare_kernel
def normalise(moves: Array) -> None:
    """Spread the values of one node's moves from -1 to 1. Padding is left alone.

    Where one seat plays for points, a move changes the return by a tiny share of all that can be
    won. So the values are normalised to the range that rules expect, much as in MuZero.
    """
    low, high = np.inf, -np.inf
    for i in range(len(moves)):
        if moves[i].action >= 0:
            low, high = min(low, moves[i].value), max(high, moves[i].value)
    for i in range(len(moves)):
        if moves[i].action >= 0:
            moves[i].value = (2 * moves[i].value - low - high) / max(high - low, _LEAST_SPREAD)


@kernel
def normalised_rows(table: Array) -> Array:
    """Return a copy of the roots' moves, [B, W], with each row normalised."""
    copy = table.copy()
    for row in range(len(copy)):
        normalise(copy[row])
    return copy


WIN, LOSS = 1.0, -1.0


@inner_kernel
def prove_ancestors(forest: Forest, leaf: int) -> None:
    """Prove the nodes above a proven leaf, as far up as a proof holds."""
    index = forest.nodes[leaf].parent
    while index >= 0:
        node = forest.nodes[index]
        result = _proof(forest, index)
        if np.isnan(result):
            return
        node.proven = True
        forest.values[index, node.mover] = result
        forest.values[index, 1 - node.mover] = -result
        index = node.parent


@inline_kernel
def _proof(forest: Forest, index: int) -> float:
    """Return the mover's sure result: a win if one move wins, else the best once all are sure."""
    node = forest.nodes[index]
    best, all_proven = LOSS, True
    for edge in range(node.first_edge, node.first_edge + node.edge_count):
        child = forest.edges[edge].child
        if child != UNTRIED and forest.nodes[child].proven:
            best = max(best, forest.values[child, node.mover])
        else:
            all_proven = False
    return best if all_proven or best == WIN else np.nan


@inline_kernel
def is_ruled_out(node_result: float, move_result: float) -> bool:
    """Tell whether a move is proven worse than another. A result is NaN unless it is proven."""
    if node_result == WIN:
        return move_result != WIN
    return move_result == LOSS and node_result != LOSS


_VIRTUAL_LOSS = -1.0
"""What a pending visit counts as, so that the next descent goes elsewhere."""


class Visit(NamedTuple):
    """What a rule knows about the node where it selects."""

    visits: int
    """The node's own so far. The first was its evaluation."""
    value: float
    """The model's value for the mover."""
    is_root: bool
    legal: int
    """Its moves, those that proofs have ruled out included."""
    simulations: int
    """The budget of the whole search."""
    tree: Any
    """For `Rule.select`: its Node, with its state and all below it. A kernel gets its number."""


Select = Callable[[Visit, Array, Any], int]


class NoSuchMoveError(Exception):
    """A rule selected an index outside its moves."""


@inline_kernel
def descend(forest: Forest, leaves: Array, scratch: Array, select: Select, constants: Any) -> int:
    """Add leaves to the unfinished trees, each up to its share of `leaves`, and count them.

    It is compiled together with `select`, or runs as Python for a rule in plain NumPy.
    """
    per_tree = len(leaves) // len(forest.roots)
    count = 0
    for tree in range(len(forest.roots)):
        while _wants_leaf(forest, tree, per_tree):
            index = forest.roots[tree]
            while _is_inner(forest, index):
                moves = scratch[: list_edges(forest, index, scratch, forest.solver)]
                if forest.nodes[index]["mover"] == CHANCE:
                    choice = _outcome_due(moves, forest.values[index, 0])
                else:
                    if forest.normalised:
                        normalise(moves)
                    choice = select(_visit(forest, tree, index), moves, constants)
                index = _follow(forest, tree, index, moves, choice)
            if forest.nodes[index]["pending"]:
                break  # this leaf already waits for the model
            if _arrive(forest, index):
                leaves[count] = index
                count += 1
    return count


@bare_kernel
def back_up(forest: Forest, leaves: Array) -> None:
    """Finish the simulations that waited for these leaves to be expanded."""
    for leaf in leaves:
        if forest.solver and forest.nodes[leaf].proven:
            prove_ancestors(forest, leaf)
        _add_visit(forest, leaf)
        _add_pending(forest, leaf, -1)


@inline_kernel
def list_edges(forest: Forest, index: int, moves: Array, prune: bool) -> int:
    """Fill `moves` with a node's edges, and count them. With `prune`, proofs rule some out.

    An untried move gets the mixed value of the Gumbel paper: the model's value of the node,
    blended with those of the tried moves.
    """
    node = forest.nodes[index]
    seat = max(node.mover, 0)
    is_root = node.parent < 0
    estimate = np.float64(forest.values[index, seat])
    node_result = estimate if node.proven and not node.settled else np.nan
    count = 0
    visits = 0
    mass = 0.0
    weighted = 0.0
    for edge in range(node.first_edge, node.first_edge + node.edge_count):
        move = moves[count]
        child = forest.edges[edge].child
        result = np.nan
        move.action, move.prior = forest.edges[edge].action, forest.edges[edge].prior
        move.edge, move.visits = edge, 0
        if is_root:
            move.logit, move.memo = forest.root_notes[edge, 0], forest.root_notes[edge, 1]
        if child != UNTRIED:
            below = forest.nodes[child]
            move.visits = below.visits + below.pending
            mean = (forest.totals[child, seat] + _VIRTUAL_LOSS * below.pending) / move.visits
            if below.proven:
                mean = result = forest.values[child, seat]
            move.value = forest.rewards[child, seat] + forest.discount * mean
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


@kernel
def root_moves(forest: Forest, width: int) -> Array:
    """Return MOVE[B, width]: each root's open moves, padded with action -1 and zeros."""
    table = np.zeros((len(forest.roots), width), MOVE)
    scratch = np.zeros(width, MOVE)
    for tree, root in enumerate(forest.roots):
        count = list_edges(forest, root, scratch, forest.solver)
        for i in range(width):
            if i < count:
                table[tree, i] = scratch[i]
            else:
                table[tree, i].action = -1
    return table


@inline_kernel
def _wants_leaf(forest: Forest, tree: int, per_tree: int) -> bool:
    root = forest.nodes[forest.roots[tree]]
    within_budget = root.visits + root.pending <= forest.budgets[tree]
    return within_budget and root.pending < per_tree and not root.proven


@inline_kernel
def _is_inner(forest: Forest, index: int) -> bool:
    return forest.nodes[index].visits > 0 and not forest.nodes[index].proven


@inline_kernel
def _visit(forest: Forest, tree: int, index: int) -> Visit:
    node = forest.nodes[index]
    visits = node.visits + node.pending
    value = forest.values[index, node.mover]
    return Visit(visits, value, node.parent < 0, node.edge_count, forest.budgets[tree], index)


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
    if forest.nodes[index].parent < 0:
        for i in range(len(moves)):
            forest.root_notes[moves[i].edge, 1] = moves[i].memo
    edge = forest.edges[moves[choice].edge]
    if edge.child == UNTRIED:
        edge.child = forest.roots[tree] + forest.sizes[tree]
        forest.sizes[tree] += 1
        forest.nodes[edge.child].parent, forest.nodes[edge.child].action = index, edge.action
    return edge.child


@inline_kernel
def _arrive(forest: Forest, leaf: int) -> bool:
    """Count a descent, and tell if its leaf needs the model. A proven one is backed up at once."""
    if forest.nodes[leaf].proven:
        _add_visit(forest, leaf)
        return False
    _add_pending(forest, leaf, 1)
    return True


@inner_kernel
def _add_visit(forest: Forest, leaf: int) -> None:
    """Give each node on a leaf's path a visit, and each seat's return from that node on."""
    for seat in range(forest.values.shape[1]):
        index = leaf
        value = forest.values[leaf, seat]
        while index >= 0:
            node = forest.nodes[index]
            if node.proven:
                value = forest.values[index, seat]
            if seat == 0:
                node.visits += 1
            if node.mover == CHANCE and index != leaf:
                value = node.visits * _expected(forest, index, seat) - forest.totals[index, seat]
            forest.totals[index, seat] += value
            value = forest.rewards[index, seat] + forest.discount * value
            index = node.parent


@inner_kernel
def _expected(forest: Forest, index: int, seat: int) -> float:
    """Weigh a chance node's outcomes by their odds. Untried ones have the node's own value."""
    node = forest.nodes[index]
    mean = 0.0
    for edge in forest.edges[node.first_edge : node.first_edge + node.edge_count]:
        value = forest.values[index, seat]
        visits = forest.nodes[edge.child].visits
        if edge.child != UNTRIED and visits:
            below = forest.totals[edge.child, seat] / visits
            value = forest.rewards[edge.child, seat] + forest.discount * below
        mean += edge.prior * value
    return mean


@inline_kernel
def _add_pending(forest: Forest, leaf: int, change: int) -> None:
    index = leaf
    while index >= 0:
        node = forest.nodes[index]
        node.pending = max(0, node.pending + change)
        index = node.parent
