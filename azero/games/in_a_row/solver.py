"""Compiled alpha-beta for the games that are won by a line."""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel
from azero.games.game import Game
from azero.games.in_a_row.kernels import lines_through
from azero.games.minimax import EXACT, WIN, Solver

_DECIDED = WIN // 2
_NODE_COST = 60
"""What a node costs beyond the lines and cells that it scans."""


class _Search(NamedTuple):
    """A position being searched, and the search's tables. C cells, L lines, S symmetries."""

    lines: Array  # uint16[L, k]: the cells of each line
    through: Array  # int32[C, 4k + 1]: the lines through each cell, ended by -1
    weights: Array  # int64[k + 1]: the heuristic worth of an open line, by its stones
    odds: Array  # float64[k + 1]: 2 ** -(stones that the line lacks)
    zobrist: Array  # int64[2, C, S]: the key of a stone, under each symmetry
    cells: Array  # int8[C]
    counts: Array  # int8[L, 2]: each player's stones on each line
    keys: Array  # int64[S]: the position's key under each symmetry
    gains: Array  # int64[C + 1, C]: for each number of stones, the worth of the untried moves
    table_keys: Array  # int64[entries]
    table_bounds: Array  # int32[entries, 2]: the lowest and the highest possible score
    work_left: Array  # int64[1]
    drop: int


class LineSolver(Solver):
    """Alpha-beta with a bounded transposition table, symmetries and move ordering.

    To a depth, a position scores the mover's open lines less the opponent's. A line with n stones
    is worth n + 4 ** max(0, 5 - stones it lacks), and an empty one nothing.
    """

    LIMIT = 4_500_000_000
    """In cells looked at."""

    def __init__(self, game: Game, depth: int, lines: Array, drop: int) -> None:
        super().__init__(game, depth)
        cells = game.board.cells
        k = lines.shape[1]
        through = np.pad(lines_through(lines, cells), ((0, 0), (0, 1)), constant_values=-1)
        stones = np.arange(k + 1)
        keys = np.random.default_rng(0).integers(1, 2**63, (2, cells))
        entries = 2 ** min(cells + 4, 22 if depth > 4 else 16)
        self._search = _Search(
            lines=lines,
            through=through,
            weights=(stones + 4 ** np.maximum(0, 5 - (k - stones))) * (stones > 0),
            odds=2.0 ** (stones - k),
            zobrist=np.ascontiguousarray(keys[:, self._symmetries[:, :cells].T]),
            cells=np.zeros(cells, np.int8),
            counts=np.zeros((len(lines), 2), np.int8),
            keys=np.zeros(len(self._symmetries), np.int64),
            gains=np.zeros((cells + 1, cells), np.int64),
            table_keys=np.zeros(entries, np.int64),
            table_bounds=np.zeros((entries, 2), np.int32),
            work_left=np.zeros(1, np.int64),
            drop=drop,
        )

    def search(self, states: Array, depth: int, alpha: Array, beta: Array) -> Array:
        survey = self.game.survey(states)
        scores = (np.nan_to_num(survey.result) * survey.sign).astype(np.int64) * WIN
        rows = np.flatnonzero(survey.open)
        window = alpha[rows], beta[rows]
        scores[rows], work = _search_all(self._search, states[rows], depth, *window, self._left)
        if work < 0:
            raise self.refusal(depth)
        self.work, self._left = self.work + work, self._left - work
        return scores


@kernel
def _search_all(
    s: _Search, states: Array, depth: int, alpha: Array, beta: Array, limit: int
) -> tuple[Array, int]:
    """Return the scores and the work they took, or -1 if they needed over `limit`."""
    scores = np.zeros(len(states), np.int64)
    s.work_left[0] = limit
    for b in range(len(states)):
        for cell in range(len(s.cells)):
            if s.cells[cell]:
                _place(s, cell, s.cells[cell] - 1, -1)
        stones = int(np.int64(0))  # a literal compiles _negamax twice, which breaks its cache
        for cell in range(len(s.cells)):
            if states[b, cell]:
                _place(s, cell, states[b, cell] - 1, 1)
                stones += 1
        score = _negamax(s, stones, depth, _shift(alpha[b], -stones), _shift(beta[b], -stones))
        if s.work_left[0] < 0:
            return scores, -1
        scores[b] = _shift(score, stones)
    return scores, limit - s.work_left[0]


@kernel
def _shift(score: int, plies: int) -> int:
    """Move a decided score's end `plies` nearer. The search counts plies from the empty board."""
    return score + plies * ((score > _DECIDED) - (score < -_DECIDED))


@inner_kernel
def _place(s: _Search, cell: int, player: int, change: int) -> None:
    """Put a stone down (`change` 1) or take it back (-1)."""
    s.cells[cell] = player + 1 if change > 0 else 0
    i = 0
    while s.through[cell, i] >= 0:
        s.counts[s.through[cell, i], player] += change
        i += 1
    for symmetry in range(len(s.keys)):
        s.keys[symmetry] ^= s.zobrist[player, cell, symmetry]


@inner_kernel
def _scan(s: _Search, stones: int, exact: bool) -> tuple[int, int, int, int]:
    """Look at every open line once, and fill `s.gains[stones]` (-1 where no stone can go).

    Return the heuristic score, the cell that must be blocked (or -1), and bounds on the score.
    """
    me = stones & 1
    size = len(s.cells)
    k = s.lines.shape[1]
    for cell in range(size):
        floating = s.drop and cell + s.drop < size and s.cells[cell + s.drop] == 0
        s.gains[stones, cell] = -1 if s.cells[cell] or floating else 0
    heuristic = 0
    block = -1
    double = False
    my_odds = 0.0
    their_odds = 0.0
    my_need = size + 1
    their_need = size + 1
    for line in range(len(s.lines)):
        mine, theirs = s.counts[line, me], s.counts[line, 1 - me]
        if mine and theirs:
            continue
        gain = s.weights[theirs]
        heuristic += s.weights[mine] - gain
        if not theirs:
            gain += s.weights[mine + 1] - s.weights[mine]
            my_odds = my_odds + s.odds[mine]
            my_need = min(my_need, k - mine)
        if not mine:
            their_odds = their_odds + s.odds[theirs]
            their_need = min(their_need, k - theirs)
        for i in range(k):
            cell = s.lines[line, i]
            if s.gains[stones, cell] >= 0:
                s.gains[stones, cell] += gain
                if mine == k - 1:
                    return heuristic, -1, WIN - stones - 1, WIN - stones - 1
                if theirs == k - 1:
                    double |= block >= 0 and block != cell
                    block = cell
    if double:
        return heuristic, block, stones + 2 - WIN, stones + 2 - WIN
    # Nobody wins before placing the stones that the best line lacks.
    my_end = stones + max(3, 2 * my_need - 1)
    their_end = stones + 2 * their_need
    low, high = their_end - WIN, WIN - my_end
    if exact:
        # Erdos and Selfridge: a blocker who moves first stops lines whose odds sum to under 1.
        # That needs a free choice of cells, so it does not hold where stones fall.
        if their_end > size or (not s.drop and their_odds < 1):
            low = 0
        if my_end > size or (not s.drop and my_odds < 0.5):
            high = 0
    return heuristic, block, low, high


@inner_kernel
def _negamax(s: _Search, stones: int, depth: int, alpha: int, beta: int) -> int:
    """Score a position that nobody has won yet."""
    size = len(s.cells)
    exact = depth == EXACT
    if stones == size:
        return 0
    key = s.keys[0]
    for symmetry in range(1, len(s.keys)):
        key = min(key, s.keys[symmetry])
    key ^= (depth + 1) * 0x1E3779B97F4A7
    slot = key & (len(s.table_keys) - 1)
    known = s.table_keys[slot] == key
    if known and (s.table_bounds[slot, 0] >= beta or s.table_bounds[slot, 1] <= alpha):
        return s.table_bounds[slot, 0 if s.table_bounds[slot, 0] >= beta else 1]
    s.work_left[0] -= _NODE_COST + size + s.lines.size
    if depth == 0:
        return _standing(s, stones & 1)
    heuristic, block, low, high = _scan(s, stones, exact)
    if depth == 1 and low != WIN - stones - 1:  # a move's gain is just what it adds to the score
        return 0 if stones + 1 == size else heuristic + s.gains[stones, _best_cell(s, stones)]
    if known:
        low, high = max(low, s.table_bounds[slot, 0]), min(high, s.table_bounds[slot, 1])
    if low >= beta or low == high:
        return low
    if high <= alpha:
        return high
    best = low
    while best < min(beta, high):
        cell = block if block >= 0 else _best_cell(s, stones)
        # A stone on no open line is a pass, and passing never helps unless stones fall.
        if s.gains[stones, cell] < (exact and not s.drop):
            break
        s.gains[stones, cell] = -1
        _place(s, cell, stones & 1, 1)
        below = depth if exact else depth - 1
        score = -_negamax(s, stones + 1, below, -min(beta, high), -max(alpha, best))
        _place(s, cell, stones & 1, -1)
        if s.work_left[0] < 0:
            return 0
        best = max(best, score)
    s.table_keys[slot] = key
    s.table_bounds[slot, 0] = best if best > alpha else low
    s.table_bounds[slot, 1] = best if best < beta else high
    return best


@inner_kernel
def _standing(s: _Search, me: int) -> int:
    """Return the open-lines heuristic for the player `me`."""
    score = 0
    for line in range(len(s.lines)):
        mine, theirs = s.counts[line, me], s.counts[line, 1 - me]
        if not (mine and theirs):
            score += s.weights[mine] - s.weights[theirs]
    return score


@inner_kernel
def _best_cell(s: _Search, stones: int) -> int:
    """Return the untried move that gains the most."""
    best = 0
    for cell in range(len(s.cells)):
        if s.gains[stones, cell] > s.gains[stones, best]:
            best = cell
    return best
