"""The solver: wins, losses and draws that are sure travel up the tree."""

import numpy as np

from azero.base.jit import inline_kernel, inner_kernel
from azero.search.tree import UNTRIED, Forest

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
