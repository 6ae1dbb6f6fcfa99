"""Compiled rules of the games that are won by k stones in a line.

A state is int8[cells + 2]: the cells (0, 1 or 2), the player to move (0 or 1), and the status
(0 open, 1 or 2 for the winner's stone, 3 drawn). An action is the cell that gets the stone.
`lines` is uint16[L, k], the cells of every possible line. `drop` is the board's width if stones
fall, else 0.

A line is *open* if it holds stones of one player at most. Stones are counted for a block of states
side by side, so that one vector instruction serves all.
"""

import functools
import threading
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inline_kernel, inner_kernel, kernel

_BLOCK = 128
_SECOND = 256
"""What a stone of the second player adds to a line's count. One of the first player adds 1."""


class Tally(NamedTuple):
    """The counts for one block of states."""

    stones: Array  # uint16[cells, _BLOCK]: what each cell adds
    counts: Array  # uint16[L, _BLOCK]
    fill: Array  # uint16[L, _BLOCK]: 1 + the stones on an open line, and 0 on any other
    listed: Array  # uint16[L, 3]: a line, the mover's stones on it, and the opponent's


def own_tally(cells: int, lines: Array) -> Tally:
    """Return this thread's room to count in."""
    return _tally(threading.get_ident(), cells, len(lines))


@functools.lru_cache(maxsize=16)
def _tally(thread: int, cells: int, lines: int) -> Tally:
    counts, fill = np.empty((2, lines, _BLOCK), np.uint16)
    stones = np.empty((cells, _BLOCK), np.uint16)
    return Tally(stones, counts, fill, np.empty((lines, 3), np.uint16))


@inner_kernel
def count_stones(states: Array, b: int, lines: Array, tally: Tally) -> int:
    """Return the lane of the tally that holds state b. Call it for every state, in order."""
    if b % _BLOCK:
        return b % _BLOCK
    stones = tally.stones
    counts = tally.counts
    lanes = min(_BLOCK, len(states) - b)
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
    """List the open lines that hold at least `least` stones in `tally.listed`.

    Return how many rows they take, and the most stones on any open line: -1 if none is open.
    """
    listed = tally.listed
    column = np.uint32(lane)
    count = np.uint64(0)
    fullest = 0
    for line in range(len(listed)):  # a branch here would mostly be guessed wrong
        fill = tally.fill[line, column]
        listed[count, 0] = line
        count += np.uint64(fill > least)
        fullest = max(fullest, fill)
    for row in range(count):
        both = tally.counts[listed[row, 0], column]
        listed[row, 1 + player], listed[row, 2 - player] = both % _SECOND, both // _SECOND
    return int(np.int64(count)), fullest - 1


@inline_kernel
def _fill(count: int) -> int:
    first, second = count % _SECOND, count // _SECOND
    return (1 + first + second) * ((first == 0) | (second == 0))


def lines_through(lines: Array, cells: int) -> Array:
    """Return int32[cells, 4 * k]: the lines through each cell, filled up with -1."""
    through = np.full((cells, 4 * lines.shape[1]), -1, np.int32)
    for cell in range(cells):
        crossing = np.flatnonzero((lines == cell).any(axis=1))
        through[cell, : len(crossing)] = crossing
    return through


PLAYER, STATUS = -2, -1
OPEN, DRAWN = 0, 3
STONE_PLANES, FALL_PLANES = 6, 4
NEEDS = 5
"""Feature planes per player: open lines that lack 1, 2, 3, 4, and more stones."""


@kernel
def step(states: Array, actions: Array, width: int, height: int, k: int) -> Array:
    """Return the states after a stone is put on each of `actions`."""
    after = np.empty(states.shape, np.int8)
    for b in range(len(states)):
        for i in range(states.shape[1]):
            after[b, i] = states[b, i]
        stone = put_stone(after[b], actions[b])
        row, column = divmod(actions[b], width)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            run = 1
            for way in (1, -1):
                y, x = row + way * down, column + way * right
                while 0 <= y < height and 0 <= x < width and after[b, y * width + x] == stone:
                    run = run + 1
                    y = y + way * down
                    x = x + way * right
            if run >= k:
                after[b, STATUS] = stone
    return after


@inner_kernel
def put_stone(state: Array, cell: int) -> int:
    """Make a move, and return its stone. The caller must see whether it wins."""
    stone = state[PLAYER] + 1
    state[cell] = stone
    state[PLAYER] = 2 - stone
    state[STATUS] = DRAWN
    for other in range(len(state) - 2):
        if state[other] == 0:
            state[STATUS] = OPEN
            break
    return stone


@kernel
def survey(states: Array, drop: int) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey."""
    count = len(states)
    cells = states.shape[1] - 2
    players, results = np.empty(count, np.int8), np.empty(count, np.float32)
    moves = np.empty((count, cells), np.bool_)
    for b in range(count):
        players[b] = states[b, PLAYER]
        results[b] = mark_legal(states[b], drop, moves[b])
    return players, moves, results


@inner_kernel
def mark_legal(state: Array, drop: int, moves: Array) -> float:
    """Fill in one state's `moves`, and return its result."""
    is_open = state[STATUS] == OPEN
    beneath = state[drop:]
    for cell in range(len(moves)):
        moves[cell] = is_open & (state[cell] == 0)
    for cell in range(len(moves) - drop if drop else 0):
        moves[cell] &= beneath[cell] != 0
    return (np.nan, 1.0, -1.0, 0.0)[state[STATUS]]


@kernel
def encode(
    states: Array, moves: Array, lines: Array, drop: int, features: bool, tally: Tally
) -> Array:
    """Return float32[B, cells, planes].

    Planes: the mover's stones, the opponent's, the legal moves, ones (which mark the edge against
    the padding), ones if the first player moves, and 3/k. With `features`, NEEDS planes for the
    mover and as many for the opponent count the open lines through each empty cell. Where stones
    fall, FALL_PLANES more mark the empty cells on odd rows from the bottom, those on even rows,
    those with an odd number of empty cells beneath them, and give that number / 4.
    """
    count = len(states)
    cells = moves.shape[1]
    k = lines.shape[1]
    falling = features and drop > 0
    fall = STONE_PLANES + 2 * NEEDS
    depth = STONE_PLANES + 2 * NEEDS * features + FALL_PLANES * falling
    planes = np.zeros((count, cells, depth), np.float32)
    for b in range(count):
        player = states[b, PLAYER]
        for cell in range(cells):
            planes[b, cell, 0] = states[b, cell] == 1 + player
            planes[b, cell, 1] = states[b, cell] == 2 - player
            planes[b, cell, 2] = moves[b, cell]
            planes[b, cell, 3] = 1
            planes[b, cell, 4] = 1 - player
            planes[b, cell, 5] = 3 / k
        for column in range(drop * falling):
            beneath = 0
            for row, cell in enumerate(range(cells - drop + column, -1, -drop)):
                empty = states[b, cell] == 0
                planes[b, cell, fall + row % 2] = empty
                planes[b, cell, fall + 2], planes[b, cell, fall + 3] = beneath % 2, beneath / 4
                beneath += empty
        if not features:
            continue
        lane = count_stones(states, b, lines, tally)
        for row in range(list_open_lines(tally, lane, player, 0)[0]):
            line = tally.listed[row, 0]
            mine = tally.listed[row, 1]
            theirs = tally.listed[row, 2]
            need = min(k - int(mine + theirs), NEEDS)
            weight = np.float32((0.0, 1.0, 0.5, 0.25, 0.125, 0.0625 * (1 + mine + theirs))[need])
            for side in range(int(theirs > 0), 1 + (mine == 0)):  # an empty line is open for both
                plane = np.uint32(STONE_PLANES + side * NEEDS + need - 1)
                for i in range(k):
                    planes[b, lines[line, i], plane] += weight * (states[b, lines[line, i]] == 0)
    return planes
