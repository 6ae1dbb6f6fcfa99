"""Trees that outlive a move: find the part that is still of use, and copy it under a new root."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel
from azero.search.node import Grown, Node
from azero.search.result import SearchResult
from azero.search.tree import KEPT, UNTRIED, Forest, with_room

_BY_NODE = ("values", "totals", "squares", "statistics", "statistic_totals")


class KeptTrees:
    """Remembers, by their states, the nodes at which the last few searches may go on.

    A player takes over only what it searched for the same seat. Else, in a match of many games at
    once, its search in one game would help it in the game with the seats exchanged.
    """

    def __init__(self, searches: int, every_seat: bool = False) -> None:
        self._searches: deque[tuple[Grown, dict[bytes, int]]] = deque(maxlen=searches)
        self._every_seat = every_seat

    def remember(self, result: SearchResult, actions: Array) -> None:
        """Keep what lies below the moves that were played."""
        pairs = zip(result.roots, actions.tolist(), strict=False)  # it may have no roots
        self.remember_below([(root.child(action), root.mover) for root, action in pairs])

    def remember_below(self, starts: Sequence[tuple[Node | None, int]]) -> None:
        """Keep the ways from some nodes of one forest to the next turn of a seat for each."""
        known = [(node, seat) for node, seat in starts if node and node.visits > 1]
        if not known:
            return
        grown = known[0][0]._grown
        seats = np.full(len(grown.forest.nodes), -1, np.int8)
        for node, seat in known:
            seats[node._index] = seat
        _mark_ways(grown.forest, seats)
        useful = (seats >= 0) & (grown.forest.nodes["visits"] > 1)
        if not self._every_seat:
            useful &= grown.forest.nodes["mover"] == seats
        indices = np.flatnonzero(useful)
        indices = indices[np.argsort(grown.forest.nodes["visits"][indices], kind="stable")]
        self._searches.append((grown, {grown.states[i].tobytes(): i for i in indices.tolist()}))

    def recall(self, states: Array) -> list[Node | None]:
        """Return for each state the newest node that holds it, if any does."""
        return [self._find(state.tobytes()) for state in states]

    def clear(self) -> None:
        self._searches.clear()

    def _find(self, state: bytes) -> Node | None:
        for grown, indices in reversed(self._searches):
            if state in indices:
                return Node(grown, indices[state])
        return None


@bare_kernel
def _mark_ways(forest: Forest, seats: Array) -> None:
    """Pass each marked node's seat on to its children, unless that seat moves there."""
    for tree in range(len(forest.roots)):
        root = forest.roots[tree]
        for index in range(root + 1, root + forest.sizes[tree]):  # a child comes after its parent
            parent = forest.nodes[index].parent
            if seats[parent] >= 0 and forest.nodes[parent].mover != seats[parent]:
                seats[index] = seats[parent]


def edges_while_copying(node: Node) -> int:
    """Return at most how many edges a node's forest and a copy of its subtree hold together."""
    forest = node._grown.forest
    return forest.edges_used + node.visits * forest.most_moves


def graft(new: Grown, kept: Sequence[Node | None]) -> Forest:
    """Give expanded roots the visits and the descendants of earlier nodes with the same moves."""
    forest = new.forest
    for tree, node in enumerate(kept):
        if node is None:
            continue
        old = node._grown
        forest = with_room(forest, node.visits * old.forest.most_moves)
        sources = np.empty(node.visits, np.int64)
        used = _copy_tree(old.forest, node._index, forest, tree, sources)
        most_moves = max(forest.most_moves, old.forest.most_moves)
        forest = forest._replace(edges_used=used, most_moves=most_moves)
        sources = sources[: forest.sizes[tree]]
        rows = slice(forest.roots[tree], forest.roots[tree] + len(sources))
        forest.memory[tree] = old.forest.memory[old.tree_of(node._index)]
        new.states[rows] = old.states[sources]
        for name in _BY_NODE:
            getattr(forest, name)[rows] = getattr(old.forest, name)[sources]
    return forest


@bare_kernel
def _copy_tree(old: Forest, start: int, new: Forest, tree: int, sources: Array) -> int:
    """Copy nodes and edges, level by level, and note where each node was. Count all edges."""
    root = new.roots[tree]
    used = new.edges_used
    sources[0] = start
    size = 1
    place = 0
    while place < size:
        before = old.nodes[sources[place]]
        node = new.nodes[root + place]
        if place:
            node.first_edge = used
            used += before.edge_count
        node.visits = before.visits
        node.weight = before.weight
        node.proven = before.proven
        for i in range(before.edge_count):
            new.edges[node.first_edge + i] = old.edges[before.first_edge + i]
            edge = new.edges[node.first_edge + i]
            if edge.child == UNTRIED:
                continue
            sources[size] = edge.child
            _copy_node(old, edge.child, new, root + size, root + place)
            if place == 0:
                new.root_notes[node.first_edge + i, KEPT] = old.nodes[edge.child].visits
            edge.child = root + size
            size += 1
        place += 1
    new.sizes[tree] = size
    new.kept[tree] = old.nodes[start].visits - 1
    return used


@bare_kernel
def _copy_node(old: Forest, source: int, new: Forest, index: int, parent: int) -> None:
    new.nodes[index] = old.nodes[source]
    new.nodes[index].parent = parent
    new.nodes[index].depth = new.nodes[parent].depth + 1
    for seat in range(new.rewards.shape[1]):
        new.rewards[index, seat] = old.rewards[source, seat]
    if len(new.memos):
        new.memos[index] = old.memos[source]
