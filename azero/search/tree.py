"""Search trees as arrays, with an edge for each move on offer and a value for each seat.

The kernels take arrays only and never call a model, so all games share them. Each node stores its
mover, so turns need not alternate.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel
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
        ("weight", np.float32),  # of its visits together
        ("own_weight", np.float32),  # of a visit that ends here: 1, unless the rule weighs them
        ("depth", np.int16),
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
        ("memo", np.float64),  # the rule's own note, which starts at 0
        ("weight", np.float32),  # of its visits together. A pending one counts as 1
        ("variance", np.float32),  # of the values of its visits
        ("kept", np.int32),  # at the root: the visits that an earlier search made
        ("edge", np.int32),
    ]
)
"""An edge as a rule sees it. The rule's statistics follow as further fields."""
LOGIT, MEMO, KEPT = range(3)
"""The columns of `Forest.root_notes`."""


@cache
def move_type(statistics: tuple[str, ...]) -> np.dtype:
    """Return MOVE with a field for each of a rule's statistics."""
    return np.dtype([*MOVE.descr, *((name, np.float64) for name in statistics)])


def new_moves(shape: tuple[int, ...], statistics: tuple[str, ...]) -> tuple[Array, Array]:
    """Return moves, and their statistics again as [..., statistics], which kernels can fill."""
    moves = np.zeros(shape, move_type(statistics))
    numbers = moves[..., None].view(np.float64)
    return moves, numbers[..., MOVE.itemsize // numbers.itemsize :]


class Layout(NamedTuple):
    """What a rule needs of its trees."""

    statistics: tuple[str, ...]
    memory: int
    own_select: bool
    """If so, a move's memo lasts below the root too."""
    own_backup: bool


class Forest(NamedTuple):
    """B trees. Each owns an equal stretch of the nodes, which starts with its root."""

    roots: Array  # int64[B]
    sizes: Array  # int32[B]: nodes in use
    budgets: Array  # int32[B]: the simulations that a tree should reach, the kept ones included
    kept: Array  # int32[B]: the simulations that it took over from an earlier search
    nodes: Array  # NODE[N]
    values: Array  # float32[N, seats]: the model's values, or the proven ones
    totals: Array  # float32[N, seats]: the weighted sum of the returns of a node's visits
    squares: Array  # float32[N, seats]: the same for the squares of the returns
    rewards: Array  # float32[N, seats]: for the step into a node
    statistics: Array  # float64[N, statistics]: a node's own
    statistic_totals: Array  # float64[N, statistics]: their weighted sum over a node's visits
    memos: Array  # float64[N], or empty: the memo of the move into a node
    memory: Array  # float64[B, numbers]: what a rule notes about each search as a whole
    edges: Array  # EDGE[E]: each node has a run of them, and the roots' come first
    root_notes: Array  # float64[the roots' edges, 3]: see LOGIT
    edges_used: int
    most_moves: int
    discount: np.float32
    solver: bool
    normalised: bool
    least_spread: float
    zero_sum: bool
    own_backup: bool


def new_forest(
    roots: Expansion, budgets: Array, model: Model, solver: bool, layout: Layout
) -> Forest:
    """Return trees with room for their `budgets`. Their roots are not yet expanded."""
    trees, width = roots.actions.shape
    seats = roots.values.shape[1]
    stretch = int(budgets.max()) + 1
    count = trees * stretch
    nodes = np.zeros(count, NODE)
    nodes["parent"][::stretch] = -1
    values, totals, squares, rewards = np.zeros((4, count, seats), np.float32)
    statistics, statistic_totals = np.zeros((2, count, len(layout.statistics)))
    return Forest(
        roots=np.arange(trees) * stretch,
        sizes=np.ones(trees, np.int32),
        budgets=budgets.astype(np.int32),
        kept=np.zeros(trees, np.int32),
        nodes=nodes,
        values=values,
        totals=totals,
        squares=squares,
        rewards=rewards,
        statistics=statistics,
        statistic_totals=statistic_totals,
        memos=np.zeros(count if layout.own_select else 0),
        memory=np.zeros((trees, layout.memory)),
        edges=np.empty(count * width, EDGE),
        root_notes=np.zeros((np.count_nonzero(roots.actions >= 0), 3)),
        edges_used=0,
        most_moves=0,
        discount=np.float32(model.discount),
        solver=solver and model.provable,
        normalised=model.normalised,
        least_spread=model.least_spread,
        zero_sum=model.zero_sum,
        own_backup=layout.own_backup,
    )


@inner_kernel
def one_step_earlier(forest: Forest, index: int, seat: int, value: float) -> float:
    """Return what a node's value is worth at its parent, with the reward for the step."""
    discount = np.float32(1) if forest.nodes[index].mover == CHANCE else forest.discount
    return forest.rewards[index, seat] + discount * value


def with_room(forest: Forest, more_edges: int) -> Forest:
    """Return the forest, with a larger array of edges if so many more would not fit."""
    needed = forest.edges_used + more_edges
    if needed <= len(forest.edges):
        return forest
    edges = np.empty(2 * needed, EDGE)
    edges[: forest.edges_used] = forest.edges[: forest.edges_used]
    return forest._replace(edges=edges)


def expand(forest: Forest, leaves: Array, expansion: Expansion, softening: float) -> Forest:
    """Fill new nodes with what the model says. Return the forest, which may have had to grow."""
    forest = with_room(forest, expansion.actions.size)
    _, mover, actions, logits, values, rewards, exact, _ = expansion
    divisor = np.float32(softening)
    used = _fill(forest, leaves, mover, actions, logits, values, rewards, exact, divisor)
    most_moves = max(forest.most_moves, actions.shape[1])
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
        node.own_weight = 1
        node.settled = node.proven = exact[row]
        for seat in range(values.shape[1]):
            forest.values[leaves[row], seat] = values[row, seat]
            forest.rewards[leaves[row], seat] = rewards[row, seat]
        used += count
    return used
