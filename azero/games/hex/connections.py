"""Virtual connections, by a short form of H-search (Anshelevich, 2002).

A player's *nodes* are the empty cells and its own groups. A *connection* joins a node to an edge
even if the opponent moves first, and a *threat* joins it if the player does. Each needs some empty
cells, its *carrier*. Any set of cells is the bits of one integer, so a board may have 64.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.hex.kernels import NO_SWAP, SWAP

MAX_CELLS = 64
_CONNECTIONS, _THREATS = 6, 12
"""So many are kept for each node. The first that are found tend to be the smallest."""


class _Known(NamedTuple):
    """What is known about one edge. Each row of carriers starts with their number."""

    connections: Array  # int64[cells, 1 + _CONNECTIONS]
    threats: Array  # int64[cells, 1 + _THREATS]
    queue: Array  # int64[1 + cells * _CONNECTIONS, 2]: a count, then each node and carrier


@kernel
def narrow(states: Array, around: Array, edges: Array, survey: tuple[Array, ...]) -> None:
    """Offer the move that connects both edges, or else those that stop all such of the opponent."""
    players, moves, results = survey
    cells = len(around)
    for b in range(len(states)):
        player = int(players[b])
        if not np.isnan(results[b]) or states[b, SWAP] != NO_SWAP:
            continue
        offered, _, _ = _threats(states[b], around, edges[player], player + 1)
        if offered:
            results[b] = 1 - 2 * player
        else:
            _, smallest, shared = _threats(states[b], around, edges[1 - player], 2 - player)
            offered = shared or smallest  # if nothing stops them all, resist
            if not shared:
                results[b] = 2 * player - 1
        for cell in range(cells):
            moves[b, cell] &= (offered >> cell) & 1 == 1


@kernel
def _threats(state: Array, around: Array, edges: Array, stone: int) -> tuple[int, int, int]:
    """Look for threats to join both edges, where two connections meet in a node.

    Return the move that carries the smallest one out, its carrier, and the cells that all share.
    """
    reach, starts = _nodes(state, around, edges, stone)
    links = _links(reach)
    one, other = _from_edge(state, starts[0], links), _from_edge(state, starts[1], links)
    move = 0
    smallest = -1
    shared = -1
    for node in range(len(around)):
        key = 0 if state[node] else 1 << node
        for first in one[node, 1 : 1 + one[node, 0]]:
            for second in other[node, 1 : 1 + other[node, 0]]:
                if first & second:
                    continue
                carrier = first | second | key
                shared &= carrier if key else 0  # through a group, the edges are joined already
                if _size(carrier) < _size(smallest):
                    move = key or carrier
                    smallest = carrier
    return move, smallest, shared


@kernel
def _nodes(state: Array, around: Array, edges: Array, stone: int) -> tuple[Array, Array]:
    """Return the empty cells beside each node, and beside each edge with the groups on it.

    A group's node is its first cell. Other cells have nothing beside them.
    """
    cells = len(around)
    reach, starts = np.zeros(cells, np.int64), np.zeros(2, np.int64)
    members = np.empty(cells, np.int64)
    seen = 0
    for node in range(cells):
        if state[node] == 3 - stone or (seen >> node) & 1:
            continue
        members[0] = node
        count = 1
        done = 0
        sides = 0
        seen |= 1 << node
        while done < count:
            cell = members[done]
            done = done + 1
            sides |= int(edges[0, cell]) + 2 * int(edges[1, cell])
            for way in range(6):
                beside = int(around[cell, way])
                if beside >= 0 and state[beside] == 0:
                    reach[node] |= 1 << beside
                elif beside >= 0 and state[beside] == state[node] and not (seen >> beside) & 1:
                    members[count] = beside
                    count = count + 1
                    seen = seen | 1 << beside
        for side in range(2):
            if (sides >> side) & 1:
                starts[side] |= reach[node] if state[node] else 1 << node
        if sides and state[node]:
            reach[node] = 0
    return reach, starts


@kernel
def _links(reach: Array) -> Array:
    """Return [cells, 1 + cells, 2]: for each node a count, then nodes with the carriers to them.

    Two nodes are linked if they touch, or if two empty cells touch both, as in a bridge.
    """
    cells = len(reach)
    links = np.empty((cells, 1 + cells, 2), np.int64)
    links[:, 0, 0] = 0
    for one in range(cells):
        for other in range(one):
            common = reach[one] & reach[other]
            touch = (reach[one] >> other) & 1 or (reach[other] >> one) & 1
            if touch or common & (common - 1):
                rest = common & (common - 1)
                carrier = 0 if touch else (common & -common) | (rest & -rest)
                _append_pair(links[one], other, carrier)
                _append_pair(links[other], one, carrier)
    return links


@kernel
def _from_edge(state: Array, start: int, links: Array) -> Array:
    """Return an edge's connections. Each goes on along the links that keep clear of its carrier."""
    cells = len(links)
    known = _Known(
        np.zeros((cells, 1 + _CONNECTIONS), np.int64),
        np.zeros((cells, 1 + _THREATS), np.int64),
        np.zeros((1 + cells * _CONNECTIONS, 2), np.int64),
    )
    _spread(state, start, links, known)
    return known.connections


@bare_kernel
def _spread(state: Array, start: int, links: Array, known: _Known) -> None:
    for node in range(len(links)):
        if (start >> node) & 1:
            _connect(known, node, 0)
    done = 0
    while done < known.queue[0, 0]:
        done += 1
        node, carrier = known.queue[done, 0], known.queue[done, 1]
        for index in range(1, 1 + links[node, 0, 0]):
            beyond, link = links[node, index, 0], links[node, index, 1]
            if carrier & (link | 1 << beyond):
                continue
            if state[node]:
                _connect(known, beyond, carrier | link)
            else:
                _threaten(known, beyond, carrier | link | 1 << node)


@bare_kernel
def _connect(known: _Known, node: int, carrier: int) -> None:
    if _add(known.connections[node], carrier):
        _append_pair(known.queue, node, carrier)


@bare_kernel
def _threaten(known: _Known, node: int, carrier: int) -> None:
    """Note a threat. Threats that no single stone stops make a connection together."""
    threats = known.threats[node]
    if _covers(known.connections[node], carrier) or not _add(threats, carrier):
        return
    shared = together = carrier
    for other in threats[1 : threats[0]]:
        if not other & carrier:
            _connect(known, node, other | carrier)
        if shared & ~other:
            shared, together = shared & other, together | other
    if not shared:
        _connect(known, node, together)


@bare_kernel
def _add(row: Array, carrier: int) -> bool:
    """Append a carrier if there is room and it is of use. Tell if it was."""
    if row[0] == len(row) - 1 or _covers(row, carrier):
        return False
    row[0] += 1
    row[row[0]] = carrier
    return True


@bare_kernel
def _covers(row: Array, carrier: int) -> bool:
    """Tell whether one of a row's carriers lies within this one."""
    for index in range(1, 1 + row[0]):  # noqa: SIM110
        if not row[index] & ~carrier:
            return True
    return False


@bare_kernel
def _append_pair(pairs: Array, first: int, second: int) -> None:
    pairs[0, 0] += 1
    pairs[pairs[0, 0], 0], pairs[pairs[0, 0], 1] = first, second


@bare_kernel
def _size(cells: int) -> int:
    count = 0
    while cells:
        cells = cells & (cells - 1)
        count = count + 1
    return count
