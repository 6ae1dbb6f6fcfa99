"""Find the lines that are *open*: those that hold stones of one player at most.

Stones are counted for a block of states side by side, so that one vector instruction serves all.
"""

import functools
import threading
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inline_kernel, inner_kernel

_BLOCK = 128
_SECOND = 256
"""What a stone of the second player adds to a line's count. One of the first player adds 1."""


class Tally(NamedTuple):
    """The counts for one block of states."""

    stones: Array  # uint16[cells, _BLOCK]: what each cell adds
    counts: Array  # uint16[L, _BLOCK]
    fill: Array  # uint16[L, _BLOCK]: 1 + the stones on an open line, and 0 on any other
    found: Array  # uint16[L, 3]: a line, the mover's stones on it, and the opponent's


def own_tally(cells: int, lines: Array) -> Tally:
    """Return this thread's room to count in."""
    return _tally(threading.get_ident(), cells, len(lines))


@functools.lru_cache(maxsize=16)
def _tally(thread: int, cells: int, lines: int) -> Tally:
    counts, fill = np.empty((2, lines, _BLOCK), np.uint16)
    return Tally(
        np.empty((cells, _BLOCK), np.uint16), counts, fill, np.empty((lines, 3), np.uint16)
    )


@inner_kernel
def count_stones(states: Array, b: int, lines: Array, tally: Tally) -> int:
    """Return the lane of the tally that holds state b. Call it for every state, in order."""
    if b % _BLOCK:
        return b % _BLOCK
    stones, counts, lanes = tally.stones, tally.counts, min(_BLOCK, len(states) - b)
    for lane in range(lanes):
        state = states[b + lane]
        for cell in range(len(stones)):
            stones[cell, lane] = (state[cell] & 1) + _SECOND * (state[cell] >> 1)
    for line in range(len(lines)):
        for lane in range(lanes):
            counts[line, lane] = 0
        for i in range(lines.shape[1]):
            cell = lines[line, i]
            for lane in range(lanes):
                counts[line, lane] += stones[cell, lane]
        for lane in range(lanes):
            tally.fill[line, lane] = _fill(counts[line, lane])
    return 0


@inner_kernel
def add_stone(tally: Tally, lane: int, through: Array, stone: int) -> None:
    """Count one more stone, 1 or 2, on the lines `through` its cell."""
    for line in through:
        if line < 0:
            return
        tally.counts[line, lane] += 1 if stone == 1 else _SECOND
        tally.fill[line, lane] = _fill(tally.counts[line, lane])


@inner_kernel
def list_open_lines(tally: Tally, lane: int, player: int, least: int) -> tuple[int, int]:
    """List the open lines that hold at least `least` stones in `tally.found`.

    Return how many rows they take, and the most stones on any open line: -1 if none is open.
    """
    found, own, count, fullest = tally.found, np.uint32(lane), np.uint64(0), 0
    for line in range(len(found)):  # a branch here would mostly be guessed wrong
        fill = tally.fill[line, own]
        found[count, 0] = line
        count += np.uint64(fill > least)
        fullest = max(fullest, fill)
    for row in range(count):
        both = tally.counts[found[row, 0], own]
        found[row, 1 + player], found[row, 2 - player] = both % _SECOND, both // _SECOND
    return int(np.int64(count)), fullest - 1


@inline_kernel
def _fill(count: int) -> int:
    first, second = count % _SECOND, count // _SECOND
    return (1 + first + second) * ((first == 0) | (second == 0))


def lines_through(lines: Array, cells: int) -> Array:
    """Return int32[cells, 4 * k]: the lines through each cell, filled up with -1."""
    through = np.full((cells, 4 * lines.shape[1]), -1, np.int32)
    for cell in range(cells):
        own = np.flatnonzero((lines == cell).any(axis=1))
        through[cell, : len(own)] = own
    return through
