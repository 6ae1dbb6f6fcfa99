"""UCT (Kocsis and Szepesvári, 2006), the rule of the `mcts:N` baseline."""

from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel
from azero.base.settings import Settings
from azero.search.moves import Visit
from azero.search.rules.puct import Puct
from azero.search.simulation import Scratch, descend
from azero.search.tree import Forest

_UNTRIED_FIRST = 1e3


@inline_kernel
def _select(node: Visit, moves: Array, constants: Any) -> int:
    """Return an untried move, or else that with the highest value + 2 * sqrt(ln(N) / visits)."""
    exploration = 2 * np.sqrt(np.log(node.visits))
    best, best_bound = 0, -np.inf
    for i in range(len(moves)):
        move = moves[i]
        if move.visits:
            bound = move.value + exploration / np.sqrt(move.visits) + 1e-6 * move.prior
        else:
            bound = _UNTRIED_FIRST + move.prior
        if bound > best_bound:
            best, best_bound = i, bound
    return best


@bare_kernel
def _descend(forest: Forest, leaves: Array, scratch: Scratch, constants: Any) -> int:
    return descend(forest, leaves, scratch, _select, constants)


class Uct(Puct):
    """Tries every move once, and then follows upper bounds. The prior only breaks ties."""

    select_kernel = staticmethod(_select)
    _cached_descend = staticmethod(_descend)
    settings_type = Settings
