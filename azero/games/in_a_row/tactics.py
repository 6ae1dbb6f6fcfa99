"""Compiled tactics of k in a row: wins, blocks and forks. States are those of `kernels`."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel
from azero.games.in_a_row import kernels
from azero.games.in_a_row.kernels import OPEN, PLAYER, STATUS, Tally
from azero.games.rules import Survey

NEAR, FAR, PLAY_ON = range(3)
"""How much `force` does. NEAR sees wins and blocks, and FAR forks too. PLAY_ON is FAR, and then
changes each state by playing on for as long as a single move is left."""


def force(
    states: Array, lines: Array, through: Array, drop: int, reach: int
) -> tuple[Survey, Array]:
    """Return the narrowed moves and sure results, and bool[B]: where a win or a block was found.

    Sure are: a win at hand, two threats to block at once, a board with no open line left, and
    what `_foresee` and `_parry` find.
    """
    count, cells = len(states), len(through)
    players, results = np.empty(count, np.int8), np.empty(count, np.float32)
    moves = np.empty((count, cells), np.bool_)
    urgent = np.empty(count, np.bool_)
    scratch = np.empty((3, cells), np.int16)
    gaps = np.empty((len(lines), 2), np.int16)
    room = kernels.own_tally(cells, lines), scratch, gaps
    _force(states, lines, through, drop, reach, *room, players, moves, results, urgent)
    return Survey(players, moves, results), urgent


@bare_kernel
def _force(
    states: Array,
    lines: Array,
    through: Array,
    drop: int,
    reach: int,
    tally: Tally,
    scratch: Array,
    gaps: Array,
    players: Array,
    moves: Array,
    results: Array,
    urgent: Array,
) -> None:
    k = lines.shape[1]
    for b in range(len(states)):
        state = states[b]
        offered = moves[b]
        lane = kernels.count_stones(states, b, lines, tally)
        while True:
            player = state[PLAYER]
            result = kernels.mark_legal(state, drop, offered)
            rows, most = kernels.list_open_lines(tally, lane, player, k - 1 - (reach > NEAR))
            urgent[b] = False
            listed = tally.listed[:rows]
            if state[STATUS] != OPEN or most < 0:
                result = 0.0 if np.isnan(result) else result
                break
            if most == k - 1:
                urgent[b], result = _win_or_block(lines, listed, offered, scratch[0])
            if reach > NEAR and rows and not urgent[b]:
                result = _foresee(state, lines, listed, drop, offered, scratch)
                if not drop and np.isnan(result):
                    result = _parry(state, lines, listed, offered, scratch, gaps)
            result *= 1 - 2 * player
            only = _only_move(offered) if reach == PLAY_ON and np.isnan(result) else -1
            if only < 0:
                break
            stone = kernels.put_stone(state, only)  # it cannot win, or the result would be sure
            kernels.add_stone(tally, lane, through[only], stone)
        players[b], results[b] = player, result


@inner_kernel
def _only_move(moves: Array) -> int:
    """Return the move if there is just one, and else -1."""
    count = total = np.int32(0)
    for cell in range(len(moves)):
        count = np.int32(count + moves[cell])
        total = np.int32(total + cell * moves[cell])
    return int(total) if count == 1 else -1


@inner_kernel
def _win_or_block(lines: Array, listed: Array, moves: Array, urgency: Array) -> tuple[bool, float]:
    """Narrow `moves` to the wins, else the blocks. Tell if it did, and the mover's sure result."""
    k = lines.shape[1]
    top = 0
    for cell in range(len(moves)):
        urgency[cell] = 0  # 2 wins, 1 blocks
    for row in range(len(listed)):
        line = listed[row, 0]
        mine = listed[row, 1]
        theirs = listed[row, 2]
        for i in range(k if mine + theirs == k - 1 else 0):
            cell = lines[line, i]
            urgency[cell] = max(urgency[cell], moves[cell] * (2 if mine else 1))
            top = max(top, urgency[cell])
    if not top:
        return False, np.nan
    for cell in range(len(moves)):
        moves[cell] = urgency[cell] == top
    return True, 1.0 if top == 2 else -1.0 if _only_move(moves) < 0 else np.nan


@inner_kernel
def _foresee(
    state: Array, lines: Array, listed: Array, drop: int, moves: Array, scratch: Array
) -> float:
    """Narrow `moves` where nobody can win at once. Return the mover's sure result, or NaN.

    A move that makes two threats is a sure win. Where stones fall, a move beneath the opponent's
    winning cell is left out, unless all moves are such.
    """
    k = lines.shape[1]
    threat = scratch[0]
    fork = scratch[1]
    poisoned = scratch[2]
    _clear(scratch)  # threat: a cell where the move lets the mover win
    matters = False
    for row in range(len(listed)):
        line, theirs = listed[row, 0], listed[row, 2]
        if 0 < theirs < k - 1:
            continue
        first, last = _empty_cells(state, lines[line])
        if first == last:  # a winning cell that is not playable yet: look at the move beneath it
            first += drop
        if theirs:
            poisoned[first] = 1
            matters |= moves[first]
            continue
        for move, win in ((first, last), (last, first)):
            threatens = moves[move] & (moves[win] | (win == move - drop))
            fork[move] |= threatens & (threat[move] >= 0) & (threat[move] != win)
            threat[move] = win if threatens else threat[move]
            matters |= fork[move] > 0
    if not matters:
        return np.nan
    winning = safe = False
    for cell in range(len(moves)):
        winning |= fork[cell] > poisoned[cell]
        safe |= moves[cell] > poisoned[cell]
    for cell in range(len(moves) if safe else 0):
        moves[cell] &= (fork[cell] if winning else 1) > poisoned[cell]
    return 1.0 if winning else np.nan if safe else -1.0


@inner_kernel
def _parry(
    state: Array, lines: Array, listed: Array, moves: Array, scratch: Array, gaps: Array
) -> float:
    """Narrow `moves` where the opponent could make two threats. Return -1 if all lose, or NaN.

    A move must then make a threat of its own, or lie on a line of each such fork. `spoils` counts
    the forks that a cell spoils, up to the first that it does not. `gaps` takes each found line's
    two empty cells.
    """
    k = lines.shape[1]
    threat = scratch[0]
    fork = scratch[1]
    spoils = scratch[2]
    _clear(scratch)
    for row in range(len(listed)):
        gaps[row, 0], gaps[row, 1] = _empty_cells(state, lines[listed[row, 0]])
        for side in range(2 * (listed[row, 2] == k - 2)):
            move = gaps[row, side]
            win = gaps[row, 1 - side]
            fork[move] |= threat[move] >= 0 and threat[move] != win
            threat[move] = win
    forks = 0
    for move in range(len(moves)):
        for row in range(len(listed) * fork[move]):
            if listed[row, 2] == k - 2 and (gaps[row, 0] == move or gaps[row, 1] == move):
                for cell in gaps[row]:
                    spoils[cell] += spoils[cell] == forks
        forks += fork[move]
    for row in range(len(listed)):
        for side in range(2 * (listed[row, 1] == k - 2)):
            spoils[gaps[row, side]] = forks
    most = 0
    for cell in range(len(moves)):
        most = max(most, spoils[cell])
    if most < forks:
        return -1.0
    for cell in range(len(moves)):
        moves[cell] &= spoils[cell] == forks
    return np.nan


@inner_kernel
def _empty_cells(state: Array, line: Array) -> tuple[int, int]:
    """Return the first and the last empty cell of a line, whose cells ascend."""
    first, last = len(state), 0
    for i in range(len(line)):  # without a branch, which would mostly be guessed wrong
        empty = state[line[i]] == 0
        first, last = min(first, line[i] + len(state) * (not empty)), max(last, line[i] * empty)
    return first, last


@inner_kernel
def _clear(scratch: Array) -> None:
    for cell in range(scratch.shape[1]):
        scratch[0, cell] = -1
        scratch[1, cell] = 0
        scratch[2, cell] = 0


@bare_kernel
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
