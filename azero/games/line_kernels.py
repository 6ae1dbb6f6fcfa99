"""Compiled rules of the games that are won by k stones in a line.

A state is int8[cells + 2]: the cells (0, 1 or 2), the player to move (0 or 1), and the status
(0 open, 1 or 2 for the winner's stone, 3 drawn). An action is the cell that gets the stone.
`lines` is int32[L, k], the cells of every possible line. `drop` is the board's width if stones
fall, else 0. A line is *open* for a player while it holds none of the other's stones.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel

PLAYER, STATUS = -2, -1
OPEN, DRAWN = 0, 3
STONE_PLANES = 6
NEEDS = 5
"""Feature planes per player: open lines that lack 1, 2, 3, 4, and more stones."""


@kernel
def step(states: Array, actions: Array, width: int, height: int, k: int) -> Array:
    """Return the states after a stone is put on each of `actions`."""
    after = states.copy()
    for b in range(len(after)):
        stone = after[b, PLAYER] + 1
        after[b, actions[b]] = stone
        after[b, PLAYER] = 2 - stone
        status = DRAWN
        for cell in range(width * height):
            if after[b, cell] == 0:
                status = OPEN
                break
        row, column = divmod(actions[b], width)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            run = 1
            for way in (1, -1):
                y, x = row + way * down, column + way * right
                while 0 <= y < height and 0 <= x < width and after[b, y * width + x] == stone:
                    run, y, x = run + 1, y + way * down, x + way * right
            if run >= k:
                status = stone
        after[b, STATUS] = status
    return after


@kernel
def survey(states: Array, drop: int) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey."""
    count, cells = len(states), states.shape[1] - 2
    players = np.empty(count, np.int8)
    moves = np.zeros((count, cells), np.bool_)
    results = np.empty(count, np.float32)
    for b in range(count):
        players[b] = states[b, PLAYER]
        results[b] = (np.nan, 1.0, -1.0, 0.0)[states[b, STATUS]]
        if states[b, STATUS] == OPEN:
            for cell in range(cells):
                moves[b, cell] = states[b, cell] == 0
            if drop:
                for cell in range(cells - drop):
                    moves[b, cell] &= states[b, cell + drop] != 0
    return players, moves, results


@kernel
def _count(states: Array, b: int, lines: Array, line: int) -> tuple[int, int]:
    """Count the mover's and the opponent's stones on a line."""
    first = second = 0
    for i in range(lines.shape[1]):
        stone = states[b, lines[line, i]]
        first += stone & 1
        second += stone >> 1
    return (second, first) if states[b, PLAYER] else (first, second)


@kernel
def force(states: Array, lines: Array, moves: Array, results: Array) -> Array:
    """Narrow `moves` to the wins, else the blocks, and fill in the `results` that are sure.

    Sure are: a win at hand, two threats to block at once, and a board with no open line left.
    Return bool[B]: the rows that were narrowed.
    """
    cells, k = moves.shape[1], lines.shape[1]
    urgency = np.empty(cells, np.int8)  # 2 wins, 1 blocks
    narrowed = np.zeros(len(states), np.bool_)
    for b in range(len(states)):
        if states[b, STATUS] != OPEN:
            continue
        urgency[:] = 0
        top, alive = 0, False
        for line in range(len(lines)):
            mine, theirs = _count(states, b, lines, line)
            if mine and theirs:
                continue
            alive = True
            if mine + theirs == k - 1:
                for i in range(k):
                    cell = lines[line, i]
                    if moves[b, cell]:
                        urgency[cell] = max(urgency[cell], 2 if mine else 1)
                        top = max(top, urgency[cell])
        if not alive:
            results[b] = 0
        elif top:
            narrowed[b], forced = True, 0
            for cell in range(cells):
                moves[b, cell] = urgency[cell] == top
                forced += moves[b, cell]
            if top == 2 or forced > 1:
                results[b] = (1 if top == 2 else -1) * (1 - 2 * states[b, PLAYER])
    return narrowed


@kernel
def keep_preferred(moves: Array, preference: Array, forced: Array) -> None:
    """Narrow the unforced rows of `moves` to the cells of highest preference, int8[cells] >= 1."""
    for b in range(len(moves)):
        if forced[b]:
            continue
        top = 0
        for cell in range(len(preference)):
            top = max(top, preference[cell] * moves[b, cell])
        for cell in range(len(preference)):
            moves[b, cell] &= preference[cell] == top


@kernel
def encode(states: Array, moves: Array, lines: Array, features: bool) -> Array:
    """Return float32[B, cells, planes].

    Planes: the mover's stones, the opponent's, the legal moves, ones (which mark the edge against
    the padding), ones if the first player moves, and 3/k. With `features`, NEEDS planes for the
    mover and as many for the opponent count the open lines through each empty cell.
    """
    count, cells, k = len(states), moves.shape[1], lines.shape[1]
    planes = np.zeros((count, cells, STONE_PLANES + 2 * NEEDS * features), np.float32)
    for b in range(count):
        player = states[b, PLAYER]
        for cell in range(cells):
            planes[b, cell, 0] = states[b, cell] == 1 + player
            planes[b, cell, 1] = states[b, cell] == 2 - player
            planes[b, cell, 2] = moves[b, cell]
            planes[b, cell, 3] = 1
            planes[b, cell, 4] = 1 - player
            planes[b, cell, 5] = 3 / k
        for line in range(len(lines) if features else 0):
            mine, theirs = _count(states, b, lines, line)
            for side in range(2):
                own, other = (theirs, mine) if side else (mine, theirs)
                if other or own == k:
                    continue
                need = min(k - own, NEEDS)
                plane = STONE_PLANES + side * NEEDS + need - 1
                weight = (1.0, 0.5, 0.25, 0.125, 0.0625 * (1 + own))[need - 1]
                for i in range(k):
                    if states[b, lines[line, i]] == 0:
                        planes[b, lines[line, i], plane] += weight
    return planes
