"""Compiled rules of Othello, and its heuristic for minimax.

A state is int8[cells + 2]: the cells (0, 1 for Black, 2 for White), the player to move (0 or 1),
and the status (0 open, 1 or 2 for the winner's disc, 3 drawn). The action after the last cell is
the pass. `rays` is int32[cells, 8, longest side]: the cells in each direction, ended by -1.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta

PLAYER, STATUS = -2, -1
OPEN, DRAWN = 0, 3
STONE_PLANES, FEATURE_PLANES = 5, 5
_FEW_DISCS = 4
"""With more on both sides a wipe-out is too rare to look for."""


@kernel
def _flips(states: Array, b: int, rays: Array, cell: int, disc: int, turn: bool) -> int:
    """Count the discs that `disc` on an empty `cell` encloses. With `turn`, turn them over."""
    total = 0
    for way in range(8):
        run = 0
        while rays[cell, way, run] >= 0 and states[b, rays[cell, way, run]] == 3 - disc:
            run += 1
        if run and rays[cell, way, run] >= 0 and states[b, rays[cell, way, run]] == disc:
            total += run
            for i in range(run if turn else 0):
                states[b, rays[cell, way, i]] = disc
    return total


@kernel
def flip_counts(states: Array, rays: Array, opponent: bool) -> Array:
    """Return int32[B, cells]: the discs that the mover, or the opponent, would turn from there."""
    counts = np.zeros((len(states), len(rays)), np.int32)
    for b in range(len(states)):
        disc = 1 + (states[b, PLAYER] ^ opponent)
        for cell in range(len(rays)):
            if states[b, cell] == 0:
                counts[b, cell] = _flips(states, b, rays, cell, disc, False)
    return counts


@kernel
def step(states: Array, actions: Array, rays: Array) -> Array:
    """Return the states after their actions. A game ends once neither player can place a disc."""
    after = states.copy()
    for b in range(len(after)):
        disc = after[b, PLAYER] + 1
        if actions[b] < len(rays):
            _flips(after, b, rays, actions[b], disc, True)
            after[b, actions[b]] = disc
        after[b, PLAYER] = 2 - disc
        lead, stuck = 0, True
        for cell in range(len(rays)):
            lead += (0, 1, -1)[after[b, cell]]
            if stuck and after[b, cell] == 0:
                either = _flips(after, b, rays, cell, 1, False)
                either += _flips(after, b, rays, cell, 2, False)
                stuck = either == 0
        if stuck:
            after[b, STATUS] = 1 if lead > 0 else 2 if lead < 0 else DRAWN
    return after


@kernel
def survey(states: Array, rays: Array) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey."""
    counts = flip_counts(states, rays, False)
    players, results = np.empty(len(states), np.int8), np.empty(len(states), np.float32)
    moves = np.zeros((len(states), len(rays) + 1), np.bool_)
    for b in range(len(states)):
        players[b] = states[b, PLAYER]
        results[b] = (np.nan, 1.0, -1.0, 0.0)[states[b, STATUS]]
        moves[b, -1] = states[b, STATUS] == OPEN
        for cell in range(len(rays)):
            if counts[b, cell]:
                moves[b, cell], moves[b, -1] = True, False
    return players, moves, results


@kernel
def tactics(states: Array, rays: Array) -> tuple[Array, Array, Array]:
    """Like `survey`, but turn all of the opponent's discs if possible, and allow no such move."""
    players, moves, results = survey(states, rays)
    for b in range(len(states)):
        if min(_discs(states, b, 1, rays), _discs(states, b, 2, rays)) > _FEW_DISCS:
            continue
        actions = np.flatnonzero(moves[b])
        after = step(states[np.full(len(actions), b)], actions, rays)
        replies = flip_counts(after, rays, False)
        disc = 1 + players[b]
        ranks = np.zeros(len(actions), np.int8)
        for i in range(len(actions)):
            if _discs(after, i, 3 - disc, rays) == 0:
                ranks[i] = 1
            elif _discs(after, i, disc, rays) == replies[i].max():
                ranks[i] = -1
        for i in range(len(actions)):
            moves[b, actions[i]] = ranks[i] == ranks.max()
    return players, moves, results


@kernel
def _discs(states: Array, b: int, disc: int, rays: Array) -> int:
    count = 0
    for cell in range(len(rays)):
        count += states[b, cell] == disc
    return count


@kernel
def encode(states: Array, rays: Array, features: bool) -> Array:
    """Return float32[B, cells, planes].

    Planes: the mover's discs, the opponent's, the legal moves, ones, and ones if Black moves. With
    `features` also: the opponent's moves, the discs that a move turns / 8, and as constant planes
    the mover's lead / 8, the share of empty cells, and whether their number is odd. The third
    plane then shows only the moves that `tactics` leaves.
    """
    mine_to_turn = flip_counts(states, rays, False)
    other = flip_counts(states, rays, True)
    cells = len(rays)
    planes = np.zeros((len(states), cells, STONE_PLANES + FEATURE_PLANES * features), np.float32)
    for b in range(len(states)):
        player = states[b, PLAYER]
        lead = 0
        empty = 0
        for cell in range(cells):
            mine, theirs = states[b, cell] == 1 + player, states[b, cell] == 2 - player
            planes[b, cell, 0], planes[b, cell, 1] = mine, theirs
            planes[b, cell, 2] = mine_to_turn[b, cell] > 0
            planes[b, cell, 3] = 1
            planes[b, cell, 4] = 1 - player
            lead = lead + int(mine) - int(theirs)
            empty = empty + (states[b, cell] == 0)
        for cell in range(cells if features else 0):
            planes[b, cell, 5] = other[b, cell] > 0
            planes[b, cell, 6] = mine_to_turn[b, cell] / 8
            planes[b, cell, 7], planes[b, cell, 8] = lead / 8, empty / cells
            planes[b, cell, 9] = empty % 2
        if features and (cells - empty - abs(lead)) // 2 <= _FEW_DISCS:
            _, sound, _ = tactics(states[b : b + 1], rays)
            for cell in range(cells):
                planes[b, cell, 2] = sound[0, cell]
    return planes


Tables = tuple[Array, Array]
"""`rays`, and the four corners."""


@kernel
def heuristic(states: Array, tables: Tables) -> Array:
    """Count 100 for each corner and 10 for each legal move, less the opponent's."""
    rays, corners = tables
    mine_to_turn, other = flip_counts(states, rays, False), flip_counts(states, rays, True)
    scores = np.zeros(len(states), np.int64)
    for b in range(len(states)):
        for cell in range(len(rays)):
            scores[b] += 10 * (int(mine_to_turn[b, cell] > 0) - int(other[b, cell] > 0))
        for corner in corners:
            if states[b, corner]:
                scores[b] += 100 if states[b, corner] == 1 + states[b, PLAYER] else -100
    return scores


@kernel
def _step(states: Array, actions: Array, tables: Tables) -> Array:
    return step(states, actions, tables[0])


@kernel
def _status(state: Array, tables: Tables) -> tuple[int, float]:
    return state[PLAYER], (np.nan, 1.0, -1.0, 0.0)[state[STATUS]]


@kernel
def _survey(states: Array, tables: Tables) -> tuple[Array, Array, Array]:
    return survey(states, tables[0])


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: Tables) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, _step, _status, _survey, heuristic)
