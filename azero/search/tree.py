"""Search trees as arrays, with an edge for each move on offer and a value for each seat.

The kernels take arrays only and never call a model, so all games share them. Each node stores its
mover, so turns need not alternate.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel
from azero.search.model import CHANCE, Expansion, Model

NODE = np.dtype(
    [
        ("parent", np.int32),  # -1 at a root
        ("action", np.int32),  # the move that led here
        ("mover", np.int32),
        ("visits", np.int32),  # finished simulations through it
        ("pending", np.int32),  # simulations through it that wait for the model
        ("first_edge", np.int32),
        ("edge_count", np.int32),
        ("settled", np.bool_),  # the model gave its exact values, so it has no children
        ("proven", np.bool_),  # its values are exact: it is settled, or its children prove them
    ],
    align=True,
)
EDGE = np.dtype([("action", np.int32), ("prior", np.float32), ("child", np.int32)])
UNTRIED = 0
"""In place of a child. Node 0 is a root, and so nobody's child."""
MOVE = np.dtype(
    [
        ("action", np.int32),
        ("visits", np.int32),  # pending ones too
        ("prior", np.float64),
        ("value", np.float64),  # for the mover. An untried move has the node's mixed value
        ("logit", np.float64),  # at the root: what `Rule.prepare` gave it
        ("memo", np.float64),  # the rule's own note. At the root it is kept, and starts at 0
        ("edge", np.int64),
    ]
)
"""An edge as a rule sees it."""


class Forest(NamedTuple):
    """B trees. Each owns an equal stretch of the nodes, which starts with its root."""

    roots: Array  # int64[B]
    sizes: Array  # int32[B]: nodes in use
    budgets: Array  # int32[B]: simulations to make
    nodes: Array  # NODE[N]
    values: Array  # float32[N, seats]: the model's values, or the proven ones
    totals: Array  # float32[N, seats]: the sum of the returns of a node's visits
    rewards: Array  # float32[N, seats]: for the step into a node
    edges: Array  # EDGE[E]: each node has a run of them, and the roots' come first
    root_notes: Array  # float64[the roots' edges, 2]: the logit and the memo of a MOVE
    edges_used: int
    most_moves: int
    discount: np.float32
    solver: bool
    normalised: bool


def new_forest(roots: Expansion, budgets: Array, room: int, model: Model, solver: bool) -> Forest:
    """Return trees with `room` for so many simulations each. Their roots are not yet expanded."""
    trees, width = roots.actions.shape
    seats = roots.values.shape[1]
    count = trees * (room + 1)
    nodes = np.zeros(count, NODE)
    nodes["parent"][:: room + 1] = -1
    return Forest(
        roots=np.arange(trees) * (room + 1),
        sizes=np.ones(trees, np.int32),
        budgets=budgets.astype(np.int32),
        nodes=nodes,
        values=np.zeros((count, seats), np.float32),
        totals=np.zeros((count, seats), np.float32),
        rewards=np.zeros((count, seats), np.float32),
        edges=np.empty(count * width, EDGE),
        root_notes=np.zeros((np.count_nonzero(roots.actions >= 0), 2)),
        edges_used=0,
        most_moves=0,
        discount=np.float32(model.discount),
        solver=solver and model.provable,
        normalised=model.normalised,
    )


def expand(forest: Forest, leaves: Array, expansion: Expansion, softening: float) -> Forest:
    """Fill new nodes with what the model says. Return the forest, which may have had to grow."""
    needed = forest.edges_used + expansion.actions.size
    if needed > len(forest.edges):
        edges = np.empty(2 * needed, EDGE)
        edges[: forest.edges_used] = forest.edges[: forest.edges_used]
        forest = forest._replace(edges=edges)
    used = _fill(forest, leaves, *expansion[1:], np.float32(softening))
    most_moves = max(forest.most_moves, expansion.actions.shape[1])
    return forest._replace(edges_used=used, most_moves=most_moves)


@bare_kernel
def _fill(
    forest: Forest,
    leaves: Array,
    movers: Array,
    actions: Array,
    logits: Array,
    values: Array,
    rewards: Array,
    exact: Array,
    softening: np.float32,
) -> int:
    """Give each leaf its values, and edges with the softmax of `logits`. Count all edges."""
    edges, used = forest.edges, forest.edges_used
    for row in range(len(leaves)):
        divisor = np.float32(1) if movers[row] == CHANCE else softening
        count = 0
        top = np.float32(-np.inf)
        while count < actions.shape[1] and actions[row, count] >= 0:
            top = max(top, logits[row, count] / divisor)
            count += 1
        mass = np.float32(0)
        for i in range(count):
            edge = edges[used + i]
            edge.action = actions[row, i]
            edge.child = UNTRIED
            edge.prior = np.exp(max(logits[row, i] / divisor - top, np.float32(-30)))
            mass += edge.prior
        for i in range(count):
            edges[used + i].prior /= mass
        node = forest.nodes[leaves[row]]
        node.mover = movers[row]
        node.first_edge = used
        node.edge_count = count
        node.settled = node.proven = exact[row]
        for seat in range(values.shape[1]):
            forest.values[leaves[row], seat] = values[row, seat]
            forest.rewards[leaves[row], seat] = rewards[row, seat]
        used += count
    return used
