"""A search's tree, as Python sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.search.simulation import list_edges
from azero.search.tree import MOVE, UNTRIED, Forest


@dataclass(frozen=True, repr=False)
class Node:
    """One position of a tree."""

    _forest: Forest
    _states: Array
    _index: int

    @property
    def state(self) -> Array:
        """The position. With forced moves on, only moves on the way here are already played."""
        return self._states[self._index]

    @property
    def mover(self) -> int:
        """The seat that moves, or -1 for chance."""
        return int(self._forest.nodes[self._index]["mover"])

    @property
    def visits(self) -> int:
        """The simulations that reached it. The first was its own evaluation."""
        return int(self._forest.nodes[self._index]["visits"])

    @property
    def simulations(self) -> int:
        """The budget of its search."""
        tree = np.searchsorted(self._forest.roots, self._index, side="right") - 1
        return int(self._forest.budgets[tree])

    @property
    def proven(self) -> bool:
        """Whether its values are exact."""
        return bool(self._forest.nodes[self._index]["proven"])

    @property
    def estimates(self) -> Array:
        """[seats]: the network's own value for each seat, or the proven one."""
        return self._forest.values[self._index]

    @property
    def values(self) -> Array:
        """[seats]: each seat's mean return over the visits, or the proven one."""
        if self.proven:
            return self.estimates
        return self._forest.totals[self._index] / self.visits

    @property
    def rewards(self) -> Array:
        """[seats]: what each seat got for the step that led here."""
        return self._forest.rewards[self._index]

    @property
    def moves(self) -> Any:
        """Its moves, as a record array with `action`, `prior`, `visits` and the mover's `value`."""
        moves = np.zeros(self._forest.nodes[self._index]["edge_count"], MOVE)
        list_edges(self._forest, self._index, moves, False)
        return moves.view(np.recarray)

    def child(self, action: int) -> "Node | None":
        """Return the node after a move, or None if no simulation tried it."""
        node = self._forest.nodes[self._index]
        edges = self._forest.edges[node["first_edge"] :][: node["edge_count"]]
        tried = edges["child"][(edges["action"] == action) & (edges["child"] != UNTRIED)]
        return Node(self._forest, self._states, int(tried[0])) if len(tried) else None

    def __repr__(self) -> str:
        return f"<Node: {self.visits} visits, values {self.values.round(3).tolist()}>"


@dataclass(frozen=True, repr=False, eq=False)
class Roots(Sequence[Node]):
    """The root of each tree, made when it is asked for."""

    _forest: Forest
    _states: Array
    """A row for each of the forest's nodes."""

    def __len__(self) -> int:
        return len(self._forest.roots)

    def __getitem__(self, tree: Any) -> Any:
        if isinstance(tree, slice):
            return list(self)[tree]
        return Node(self._forest, self._states, int(self._forest.roots[tree]))
