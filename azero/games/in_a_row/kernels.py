"""Compiled rules of the games that are won by k stones in a line.

A state is int8[cells + 2]: the cells (0, 1 or 2), the player to move (0 or 1), and the status
(0 open, 1 or 2 for the winner's stone, 3 drawn). An action is the cell that gets the stone.
`lines` is uint16[L, k], the cells of every possible line. `drop` is the board's width if stones
fall, else 0.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel
from azero.games.in_a_row.open_lines import Tally, count_stones, list_open_lines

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
                    run, y, x = run + 1, y + way * down, x + way * right
            if run >= k:
                after[b, STATUS] = stone
    return after


@inner_kernel
def put_stone(state: Array, cell: int) -> int:
    """Make a move, and return its stone. The caller must see whether it wins."""
    stone = state[PLAYER] + 1
    state[cell], state[PLAYER], state[STATUS] = stone, 2 - stone, DRAWN
    for other in range(len(state) - 2):
        if state[other] == 0:
            state[STATUS] = OPEN
            break
    return stone


@kernel
def survey(states: Array, drop: int) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey."""
    count, cells = len(states), states.shape[1] - 2
    players, results = np.empty(count, np.int8), np.empty(count, np.float32)
    moves = np.empty((count, cells), np.bool_)
    for b in range(count):
        players[b], results[b] = states[b, PLAYER], mark_legal(states[b], drop, moves[b])
    return players, moves, results


@inner_kernel
def mark_legal(state: Array, drop: int, moves: Array) -> float:
    """Fill in one state's `moves`, and return its result."""
    is_open, beneath = state[STATUS] == OPEN, state[drop:]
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
    count, cells, k = len(states), moves.shape[1], lines.shape[1]
    falling, fall = features and drop > 0, STONE_PLANES + 2 * NEEDS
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
            line, mine, theirs = tally.found[row, 0], tally.found[row, 1], tally.found[row, 2]
            need = min(k - int(mine + theirs), NEEDS)
            weight = np.float32((0.0, 1.0, 0.5, 0.25, 0.125, 0.0625 * (1 + mine + theirs))[need])
            for side in range(int(theirs > 0), 1 + (mine == 0)):  # an empty line is open for both
                plane = np.uint32(STONE_PLANES + side * NEEDS + need - 1)
                for i in range(k):
                    planes[b, lines[line, i], plane] += weight * (states[b, lines[line, i]] == 0)
    return planes
