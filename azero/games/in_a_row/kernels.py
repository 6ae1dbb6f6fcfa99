"""Compiled rules of the games that are won by k stones in a line.

A state is int8[cells + 2]: the cells (0, 1 or 2), the player to move (0 or 1), and the status
(0 open, 1 or 2 for the winner's stone, 3 drawn). An action is the cell that gets the stone.
`lines` is uint16[L, k], the cells of every possible line. `drop` is the board's width if stones
fall, else 0. A line is *open* for a player while it holds none of the other's stones.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel

PLAYER, STATUS = -2, -1
OPEN, DRAWN = 0, 3
STONE_PLANES, FALL_PLANES = 6, 4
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


@inner_kernel
def _open_lines(state: Array, lines: Array, least: int, found: Array) -> tuple[int, bool]:
    """List the open lines that hold at least `least` stones in `found`, int32[L, 3].

    Each row is a line, the mover's stones on it and the opponent's. Return how many rows there
    are, and whether any line is open. Nothing here branches on a stone, which would cost the most.
    """
    count, alive, player = 0, False, state[PLAYER]
    for line in range(len(lines)):
        total = second = 0
        for i in range(lines.shape[1]):
            total += state[lines[line, i]]
            second += state[lines[line, i]] >> 1
        first, row = total - 2 * second, np.uint32(count)
        found[row, 0], found[row, 1 + player], found[row, 2 - player] = line, first, second
        alive |= first * second == 0
        count += (first * second == 0) & (first + second >= least)
    return count, alive


@kernel
def force(states: Array, lines: Array, drop: int, far: bool, moves: Array, results: Array) -> Array:
    """Narrow `moves` to the wins, else the blocks, and fill in the `results` that are sure.

    Sure are: a win at hand, two threats to block at once, and a board with no open line left.
    With `far`, the other rows go on to `_foresee` and `_parry`.
    Return bool[B]: where a win or block was found.
    """
    cells, k = moves.shape[1], lines.shape[1]
    found, scratch = np.empty((len(lines), 3), np.int32), np.empty((3, cells), np.int32)
    urgency = scratch[0]  # 2 wins, 1 blocks
    narrowed = np.zeros(len(states), np.bool_)
    for b in range(len(states)):
        if states[b, STATUS] != OPEN:
            continue
        count, alive = _open_lines(states[b], lines, k - 1 - far, found)
        urgency[:], top, sign = 0, 0, 1 - 2 * states[b, PLAYER]
        for row in range(count):
            line, mine, theirs = found[row, 0], found[row, 1], found[row, 2]
            for i in range(k if mine + theirs == k - 1 else 0):
                cell = lines[line, i]
                urgency[cell] = max(urgency[cell], moves[b, cell] * (2 if mine else 1))
                top = max(top, urgency[cell])
        if not alive:
            results[b] = 0
        elif top:
            narrowed[b], forced = True, 0
            for cell in range(cells):
                moves[b, cell] = urgency[cell] == top
                forced += moves[b, cell]
            if top == 2 or forced > 1:
                results[b] = sign if top == 2 else -sign
        elif far and count:
            results[b] = sign * _foresee(states[b], lines, found[:count], drop, moves[b], scratch)
            if not drop and np.isnan(results[b]):
                results[b] = sign * _parry(states[b], lines, found[:count], moves[b], scratch)
    return narrowed


@inner_kernel
def _foresee(
    state: Array, lines: Array, found: Array, drop: int, moves: Array, scratch: Array
) -> float:
    """Narrow `moves` where nobody can win at once. Return the mover's sure result, or NaN.

    A move that makes two threats is a sure win. Where stones fall, a move beneath the opponent's
    winning cell is left out, unless all moves are such.
    """
    k, threat, fork, poisoned = lines.shape[1], scratch[0], scratch[1], scratch[2]
    threat[:], fork[:], poisoned[:] = -1, 0, 0  # threat: a cell where the move lets the mover win
    for row in range(len(found)):
        line, theirs = found[row, 0], found[row, 2]
        if 0 < theirs < k - 1:
            continue
        first = last = -1  # the line's empty cells
        for i in range(k):
            if state[lines[line, i]] == 0:
                first, last = lines[line, i] if first < 0 else first, lines[line, i]
        if first == last:  # a winning cell that is not playable yet: look at the move beneath it
            first += drop
        if theirs:
            poisoned[first] = 1
            continue
        for move, win in ((first, last), (last, first)):
            if moves[move] and (moves[win] or win == move - drop):
                fork[move] |= threat[move] >= 0 and threat[move] != win
                threat[move] = win
    winning = safe = False
    for cell in range(len(moves)):
        winning |= fork[cell] > poisoned[cell]
        safe |= moves[cell] > poisoned[cell]
    for cell in range(len(moves) if safe else 0):
        moves[cell] &= (fork[cell] if winning else 1) > poisoned[cell]
    return 1.0 if winning else np.nan if safe else -1.0


@kernel
def _parry(state: Array, lines: Array, found: Array, moves: Array, scratch: Array) -> float:
    """Narrow `moves` where the opponent could make two threats. Return -1 if all lose, or NaN.

    A move must then make a threat of its own, or lie on a line of each such fork. `spoils` counts
    the forks that a cell spoils, up to the first that it does not.
    """
    k, threat, fork, spoils = lines.shape[1], scratch[0], scratch[1], scratch[2]
    gaps = np.full((len(found), 2), -1, np.int32)  # each line's two empty cells
    threat[:], fork[:], spoils[:] = -1, 0, 0
    for row in range(len(found)):
        for cell in lines[found[row, 0]]:
            if state[cell] == 0:
                gaps[row, int(gaps[row, 0] >= 0)] = cell
        for side in range(2 * (found[row, 2] == k - 2)):
            move, win = gaps[row, side], gaps[row, 1 - side]
            fork[move] |= threat[move] >= 0 and threat[move] != win
            threat[move] = win
    forks = 0
    for move in range(len(moves)):
        for row in range(len(found) * fork[move]):
            if found[row, 2] == k - 2 and (gaps[row, 0] == move or gaps[row, 1] == move):
                for cell in gaps[row]:
                    spoils[cell] += spoils[cell] == forks
        forks += fork[move]
    for row in range(len(found)):
        for side in range(2 * (found[row, 1] == k - 2)):
            spoils[gaps[row, side]] = forks
    if spoils.max() < forks:
        return -1.0
    for cell in range(len(moves)):
        moves[cell] &= spoils[cell] == forks
    return np.nan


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
def encode(states: Array, moves: Array, lines: Array, drop: int, features: bool) -> Array:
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
    planes, found = np.zeros((count, cells, depth), np.float32), np.empty((len(lines), 3), np.int32)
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
        for row in range(_open_lines(states[b], lines, 0, found)[0] if features else 0):
            line, mine, theirs = found[row, 0], found[row, 1], found[row, 2]
            need = min(k - mine - theirs, NEEDS)
            weight = np.float32((0.0, 1.0, 0.5, 0.25, 0.125, 0.0625 * (1 + mine + theirs))[need])
            for side in range(int(theirs > 0), 1 + (mine == 0)):  # an empty line is open for both
                plane = np.uint32(STONE_PLANES + side * NEEDS + need - 1)
                for i in range(k):
                    planes[b, lines[line, i], plane] += weight * (states[b, lines[line, i]] == 0)
    return planes
