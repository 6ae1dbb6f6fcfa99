"""Search trees as a struct of arrays, and how results enter them.

The kernels take arrays only and never call the game, so every game shares them. All values are
from the first player's side and each node stores its mover, so turns need not alternate.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel


class Forest(NamedTuple):
    """B trees of up to N nodes, over A actions. Tree b owns the nodes from b * N, its root, on."""

    parent: Array  # int32[B * N]: -1 at a root
    sign: Array  # float32[B * N]: 1 where the first player moves, else -1
    visits: Array  # int32[B * N]: finished simulations through the node
    pending: Array  # int32[B * N]: simulations through it that wait for the network
    total: Array  # float32[B * N]: the sum of the values of its visits
    estimate: Array  # float32[B * N]: the evaluator's own value
    proven: Array  # float32[B * N]: the sure result, or NaN
    prior: Array  # float32[B * N, A]: above 0 for the moves on offer, else 0
    child: Array  # int32[B * N, A]: the node after each move, or 0 while it is untried
    size: Array  # int32[B]: nodes in use
    budget: Array  # int32[B]: simulations to make
    root_logit: Array  # float32[B, A]: the log of the root's prior, plus any Gumbel noise
    contender: Array  # bool[B, A]: the root moves still in sequential halving


def new_forest(trees: int, simulations: int, actions: int) -> Forest:
    """Return trees that hold only their roots, not yet expanded."""
    nodes = trees * (simulations + 1)
    return Forest(
        parent=np.full(nodes, -1, np.int32),
        sign=np.ones(nodes, np.float32),
        visits=np.zeros(nodes, np.int32),
        pending=np.zeros(nodes, np.int32),
        total=np.zeros(nodes, np.float32),
        estimate=np.zeros(nodes, np.float32),
        proven=np.full(nodes, np.nan, np.float32),
        prior=np.empty((nodes, actions), np.float32),
        child=np.empty((nodes, actions), np.int32),
        size=np.ones(trees, np.int32),
        budget=np.full(trees, simulations, np.int32),
        root_logit=np.zeros((trees, actions), np.float32),
        contender=np.zeros((trees, actions), np.bool_),
    )


@kernel
def expand(
    f: Forest, nodes: Array, player: Array, moves: Array, result: Array, logits: Array, value: Array
) -> None:
    """Fill new nodes from their Survey, and from the evaluator's answers for the open ones."""
    row = 0
    for i, node in enumerate(nodes):
        f.sign[node], f.proven[node] = 1 - 2 * player[i], result[i]
        for action in range(moves.shape[1]):
            f.child[node, action], f.prior[node, action] = 0, moves[i, action]
        if not np.isnan(result[i]):
            f.estimate[node] = result[i]
            continue
        f.estimate[node] = f.sign[node] * value[row]
        # The softmax covers the moves on offer alone, so mass on illegal ones does no harm.
        top, mass = np.float32(-np.inf), np.float32(0)
        for action in range(moves.shape[1]):
            if moves[i, action]:
                top = max(top, logits[row, action])
        for action in range(moves.shape[1]):
            if moves[i, action]:
                f.prior[node, action] = np.exp(max(logits[row, action] - top, np.float32(-30)))
                mass += f.prior[node, action]
        for action in range(moves.shape[1]):
            f.prior[node, action] /= mass
        row += 1


@kernel
def back_up(f: Forest, leaves: Array, solver: bool) -> None:
    """Add each leaf's value to its path. With `solver`, carry proofs as far up as they hold."""
    for leaf in leaves:
        node, value = leaf, f.estimate[leaf]
        proving = solver and not np.isnan(f.proven[leaf])
        while node >= 0:
            if proving and node != leaf:
                f.proven[node] = _proof(f, node)
                proving = not np.isnan(f.proven[node])
                value = f.proven[node] if proving else value
            f.visits[node] += 1
            f.pending[node] = max(0, f.pending[node] - 1)
            f.total[node] += value
            node = f.parent[node]


@kernel
def _proof(f: Forest, node: int) -> float:
    """Return the node's sure result: a win if one move wins, else the best once all are sure."""
    best, complete = -1.0, True
    for action in range(f.prior.shape[1]):
        if f.prior[node, action] > 0:
            child = f.child[node, action]
            if child == 0 or np.isnan(f.proven[child]):
                complete = False
            else:
                best = max(best, f.sign[node] * f.proven[child])
    return f.sign[node] * best if complete or best == 1 else np.nan
