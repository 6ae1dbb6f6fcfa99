"""Compiled look-ahead along chains of threats, for k in a row where stones do not fall.

A *threat* leaves a line one stone short, so its reply is forced. A *chain* is a run of threats that
ends in two at once; gomoku players call it a victory by continuous fours. Each threat must share a
line with the one before, or block a threat that the reply made. So the look-ahead is short and
misses some chains, but all that it finds are sure. States are those of `kernels`.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel

_TRIES = 64
"""Threats tried after each first one. This bounds the time on a crowded board."""


class _Desk(NamedTuple):
    """One position as stones are put on and taken off, and room to work in."""

    lines: Array  # uint16[L, k]: the cells of each line
    through: Array  # int32[cells, 4 * k]: the lines through each cell, then -1
    taken: Array  # int8[cells]: 1 under a stone
    held: Array  # int8[2, L]: each player's stones on each line
    gaps: Array  # int32[cells]: what `_gaps` found
    path: Array  # int32[cells + 2]: a chain's threats and replies in turn, then both winning cells
    waiting: Array  # int32[N, 2]: threats still to try, as a place in `path` and a cell


@kernel
def follow(states: Array, lines: Array, through: Array, moves: Array, results: Array) -> None:
    """Narrow `moves` to those that start a chain, else to those that stop the opponent's.

    Fill in the `results` that are then sure. `tactics.force` must have gone over both arrays.
    """
    cells, every = len(through), np.arange(len(lines)).astype(np.int32)
    taken = np.empty(cells, np.int8)
    held = np.empty((2, len(lines)), np.int8)
    gaps = np.empty(cells, np.int32)
    path = np.empty(cells + 2, np.int32)
    waiting = np.empty((_TRIES * 8 * lines.shape[1], 2), np.int32)
    desk = _Desk(lines, through, taken, held, gaps, path, waiting)
    for b in range(len(states)):
        if not np.isnan(results[b]) or moves[b].sum() == 1:
            continue  # in the other rows, neither player has a line that is one stone short
        taken[:] = 0
        held[:] = 0
        mover = int(np.int64(states[b, cells]))
        for cell in np.flatnonzero(states[b, :cells]):
            _put(desk, int(cell), states[b, cell] - 1, 1)
        firsts = gaps[: _gaps(desk, every, mover, 2)].copy()
        winning = [first for first in firsts if _chain(desk, mover, first)]
        if winning:
            moves[b] = False
            results[b] = 1 - 2 * mover
            for first in winning:
                moves[b, first] = True
        elif not _defend(desk, every, mover, moves[b]):
            results[b] = 2 * mover - 1


@kernel
def _defend(desk: _Desk, every: Array, mover: int, moves: Array) -> bool:
    """Drop the moves that leave the opponent a chain. Return False if every move loses."""
    firsts = desk.gaps[: _gaps(desk, every, 1 - mover, 2)].copy()
    length = _any_chain(desk, 1 - mover, firsts)
    if not length:
        return True
    # A stone matters only on the chain, or where the forced replies could turn it into a threat.
    chain = desk.path[:length].copy()
    near = np.zeros(len(moves), np.bool_)
    for cell in chain[1:-2:2]:
        _put(desk, cell, mover, 1)
    near[desk.gaps[: _gaps(desk, every, mover, 2)]] = True
    for cell in chain[1:-2:2]:
        _put(desk, cell, mover, -1)
    near[chain] = True
    near &= moves
    safe = near.copy()
    candidates: Array = np.flatnonzero(near)
    for cell in candidates:
        _put(desk, cell, mover, 1)
        if not _gaps(desk, desk.through[cell], mover, 1):
            safe[cell] = not _any_chain(desk, 1 - mover, firsts)
        _put(desk, cell, mover, -1)
    if near.any():  # in a lost position, these still resist
        moves[:] = safe if safe.any() else near
    return bool(safe.any())


@kernel
def _any_chain(desk: _Desk, player: int, firsts: Array) -> int:
    """Like `_chain`, for the first of `firsts` that starts one."""
    for first in firsts:
        length = 0 if desk.taken[first] else _chain(desk, player, first)
        if length:
            return length
    return 0


@kernel
def _chain(desk: _Desk, player: int, first: int) -> int:
    """Look for a chain from `first`, depth first. Return its length in `desk.path`, or 0."""
    path = desk.path
    waiting = desk.waiting
    gaps = desk.gaps
    waiting[0, 0] = 0
    waiting[0, 1] = first
    left = 1
    placed = 0
    length = 0
    for _ in range(_TRIES):
        if length or not left:
            break
        left -= 1
        _take_back(desk, player, waiting[left, 0], placed)
        placed = waiting[left, 0] + 1
        move = waiting[left, 1]
        path[placed - 1] = move
        _put(desk, move, player, 1)
        threats = _gaps(desk, desk.through[move], player, 1)
        if threats > 1:
            path[placed] = gaps[0]
            path[placed + 1] = gaps[1]
            length = placed + 2
        elif threats:
            path[placed] = reply = gaps[0]
            placed += 1
            _put(desk, reply, 1 - player, 1)
            counters = _gaps(desk, desk.through[reply], 1 - player, 1)
            options = int(counters == 1) if counters else _gaps(desk, desk.through[move], player, 2)
            for i in range(options):
                waiting[left, 0] = placed
                waiting[left, 1] = gaps[i]
                left += 1
    _take_back(desk, player, 0, placed)
    return length


@kernel
def _take_back(desk: _Desk, player: int, start: int, end: int) -> None:
    for place in range(start, end):
        _put(desk, desk.path[place], (player + place) % 2, -1)


@kernel
def _put(desk: _Desk, cell: int, player: int, change: int) -> None:
    """Put a stone on (`change` is 1) or take it off (-1)."""
    desk.taken[cell] += change
    for i in range(desk.through.shape[1]):
        if desk.through[cell, i] >= 0:
            desk.held[player, desk.through[cell, i]] += change


@kernel
def _gaps(desk: _Desk, among: Array, player: int, lack: int) -> int:
    """Count, and list in `desk.gaps`, the empty cells of open lines that lack at most `lack`."""
    count = 0
    k = desk.lines.shape[1]
    for line in among:
        if line >= 0 and desk.held[player, line] >= k - lack and not desk.held[1 - player, line]:
            for i in range(k):
                cell = desk.lines[line, i]
                new = not desk.taken[cell]
                for earlier in range(count):
                    new &= desk.gaps[earlier] != cell
                if new:
                    desk.gaps[count] = cell
                    count += 1
    return count
