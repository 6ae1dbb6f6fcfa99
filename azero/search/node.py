"""A search's tree, as Python sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.search.moves import list_rows
from azero.search.tree import UNTRIED, Forest, new_moves


class Grown(NamedTuple):
    """A forest, with what only Python needs of it."""

    forest: Forest
    states: Array
    """A row for each node."""
    statistics: tuple[str, ...]
    value_scale: float
    is_sure: bool

    def tree_of(self, nodes: Any) -> Any:
        """Return the tree that a node, or each of several, belongs to."""
        return nodes // (len(self.forest.nodes) // len(self.forest.roots))

    def moves(self, nodes: Array, prune: bool) -> Array:
        """Return [nodes, W]: each one's moves, padded with the action -1 and zeros."""
        width = int(self.forest.nodes["edge_count"][nodes].max())
        table, statistics = new_moves((len(nodes), width), self.statistics)
        list_rows(self.forest, nodes, prune, table, statistics)
        return table


@dataclass(frozen=True, repr=False)
class Node:
    """One position of a tree."""

    _grown: Grown
    _index: int

    @property
    def _forest(self) -> Forest:
        return self._grown.forest

    @property
    def state(self) -> Array:
        """The position. With forced moves on, only moves on the way here are already played."""
        return self._grown.states[self._index]

    @property
    def mover(self) -> int:
        """The seat that moves, or -1 for chance."""
        return int(self._forest.nodes[self._index]["mover"])

    @property
    def visits(self) -> int:
        """The simulations that reached it. The first was its own evaluation."""
        return int(self._forest.nodes[self._index]["visits"])

    @property
    def weight(self) -> float:
        """The sum of the weights of its visits."""
        return float(self._forest.nodes[self._index]["weight"])

    @property
    def statistics(self) -> dict[str, float]:
        """The mean of each of the rule's statistics over its visits."""
        means = self._forest.statistic_totals[self._index] / self.weight
        return dict(zip(self._grown.statistics, means.tolist(), strict=True))

    @property
    def simulations(self) -> int:
        """The budget of its search."""
        return int(self._forest.budgets[self._grown.tree_of(self._index)])

    @property
    def memory(self) -> Array:
        """What the rule has noted about its search as a whole."""
        return self._forest.memory[self._grown.tree_of(self._index)]

    @property
    def proven(self) -> bool:
        """Whether its values are exact."""
        return self._grown.is_sure and bool(self._forest.nodes[self._index]["proven"])

    @property
    def estimates(self) -> Array:
        """[seats]: the network's own value for each seat, or the proven one."""
        return self._forest.values[self._index]

    @property
    def values(self) -> Array:
        """[seats]: each seat's mean return over the visits, or the proven one."""
        if self.proven:
            return self.estimates
        return self._forest.totals[self._index] / self.weight

    @property
    def value_scale(self) -> float:
        """What all values and rewards of its tree are shares of. It is 1 unless it was learned."""
        return self._grown.value_scale

    @property
    def rewards(self) -> Array:
        """[seats]: what each seat got for the step that led here."""
        return self._forest.rewards[self._index]

    @property
    def moves(self) -> Any:
        """Its moves, as a record array with `action`, `prior`, `visits` and the mover's `value`."""
        return self._grown.moves(np.array([self._index]), prune=False)[0].view(np.recarray)

    def child(self, action: int) -> "Node | None":
        """Return the node after a move, or None if no simulation tried it."""
        node = self._forest.nodes[self._index]
        edges = self._forest.edges[node["first_edge"] :][: node["edge_count"]]
        tried = edges["child"][(edges["action"] == action) & (edges["child"] != UNTRIED)]
        return Node(self._grown, int(tried[0])) if len(tried) else None

    def __repr__(self) -> str:
        return f"<Node: {self.visits} visits, values {self.values.round(3).tolist()}>"


@dataclass(frozen=True, repr=False, eq=False)
class Roots(Sequence[Node]):
    """The root of each tree, made when it is asked for."""

    _grown: Grown

    def __len__(self) -> int:
        return len(self._grown.forest.roots)

    def __getitem__(self, tree: Any) -> Any:
        if isinstance(tree, slice):
            return list(self)[tree]
        return Node(self._grown, int(self._grown.forest.roots[tree]))
