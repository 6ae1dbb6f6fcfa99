"""Compiled rules of Hex, and its heuristic for minimax.

A state is int8[cells + 3]: the cells (0, 1 for the first player, 2 for the second), the player to
move, the winner's stone or 0, and whether the swap is on offer. The action after the last cell is
the swap. `around` is int16[cells, 6]: each cell's neighbours, and -1 beyond the board. `edges` is
bool[2, 2, cells]: for each player, the cells along each of its two edges.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta

PLAYER, WINNER, SWAP = -3, -2, -1
NO_SWAP, SWAP_AHEAD, SWAP_NOW = 0, 1, 2
STONE_PLANES, FEATURE_PLANES = 7, 10
FAR = 1000
"""The distance of a cell that cannot be reached."""


@kernel
def distances_to(state: Array, around: Array, edge: Array, stone: int) -> Array:
    """Count the empty cells that `stone` must fill to join each cell to an edge, itself too."""
    cells = len(around)
    distances = np.full(cells, FAR, np.int16)
    queue = np.empty(2 * cells + 2, np.int16)
    head = tail = cells + 1  # own stones cost nothing, so they go to the front of the queue
    for cell in range(cells):
        if edge[cell] and state[cell] == stone:
            head -= 1
            distances[cell], queue[head] = 0, cell
        elif edge[cell] and state[cell] == 0:
            distances[cell], queue[tail] = 1, cell
            tail += 1
    while head < tail:
        cell = queue[head]
        head = head + 1
        for way in range(6):
            other = around[cell, way]
            if other < 0 or distances[other] < FAR:
                continue
            if state[other] == stone:
                head -= 1
                distances[other] = distances[cell]
                queue[head] = other
            elif state[other] == 0:
                distances[other] = distances[cell] + 1
                queue[tail] = other
                tail += 1
    return distances


@kernel
def path_lengths(state: Array, around: Array, edges: Array, player: int) -> Array:
    """Count the stones that a player lacks for a winning chain through each cell."""
    lengths = distances_to(state, around, edges[player, 0], player + 1)
    other = distances_to(state, around, edges[player, 1], player + 1)
    for cell in range(len(around)):
        lengths[cell] = min(FAR, lengths[cell] + other[cell] - int(state[cell] == 0))
    return lengths


@kernel
def step(states: Array, actions: Array, around: Array, edges: Array, width: int) -> Array:
    """Return the states after their actions. A swap mirrors the stone, and changes its colour."""
    after = states.copy()
    cells = len(around)
    for b in range(len(after)):
        player = after[b, PLAYER]
        cell = actions[b]
        if cell == cells:
            first = np.argmax(after[b, :cells])
            after[b, first] = 0
            cell = first % width * width + first // width
        after[b, cell], after[b, PLAYER] = player + 1, 1 - player
        after[b, SWAP] = SWAP_NOW if after[b, SWAP] == SWAP_AHEAD else NO_SWAP
        if path_lengths(after[b], around, edges, player)[cell] == 0:
            after[b, WINNER] = player + 1
    return after


@kernel
def survey(states: Array) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey."""
    cells = states.shape[1] - 3
    players, results = np.empty(len(states), np.int8), np.empty(len(states), np.float32)
    moves = np.zeros((len(states), cells + 1), np.bool_)
    for b in range(len(states)):
        players[b] = states[b, PLAYER]
        results[b] = (np.nan, 1.0, -1.0)[states[b, WINNER]]
        if states[b, WINNER] == 0:
            for cell in range(cells):
                moves[b, cell] = states[b, cell] == 0
            moves[b, cells] = states[b, SWAP] == SWAP_NOW
    return players, moves, results


@kernel
def tactics(states: Array, around: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Return a Survey in which a player wins if one stone does, or else blocks such a win."""
    players, moves, results = survey(states)
    for b in range(len(states)):
        for turn in range(2 if states[b, WINNER] == 0 else 0):
            player = (players[b] + turn) % 2
            lengths = path_lengths(states[b], around, edges, player)
            winning = 0
            for cell in range(len(around)):
                winning += moves[b, cell] and lengths[cell] == 1
            if winning:
                for cell in range(len(around)):
                    moves[b, cell] &= lengths[cell] == 1
                if turn == 0 or winning > 1:
                    results[b] = 1 - 2 * player
                break
    return players, moves, results


@kernel
def encode(states: Array, around: Array, edges: Array, features: bool) -> Array:
    """Return float32[B, cells, planes].

    Planes: the mover's stones, the opponent's, ones, ones if the first player moves, ones until
    the swap is past, the mover's edges and the opponent's. With `features` also, for the mover and
    then the opponent: how near a cell is to the nearer edge and to the farther one, in empty
    cells; how short the best chain through it is; whether that is a shortest one; and whether the
    cell lies between two of the player's stones, as in a bridge.
    """
    cells = len(around)
    planes = np.zeros((len(states), cells, STONE_PLANES + FEATURE_PLANES * features), np.float32)
    for b in range(len(states)):
        planes[b, :, 2] = 1
        planes[b, :, 3] = 1 - states[b, PLAYER]
        planes[b, :, 4] = states[b, SWAP] != NO_SWAP
        for turn in range(2):
            player = (states[b, PLAYER] + turn) % 2
            for cell in range(cells):
                planes[b, cell, turn] = states[b, cell] == player + 1
                planes[b, cell, 5 + turn] = edges[player, 0, cell] or edges[player, 1, cell]
            if features:
                _add_features(planes[b], STONE_PLANES + 5 * turn, states[b], around, edges, player)
    return planes


@kernel
def _add_features(
    planes: Array, first: int, state: Array, around: Array, edges: Array, player: int
) -> None:
    stone = player + 1
    one = distances_to(state, around, edges[player, 0], stone)
    other = distances_to(state, around, edges[player, 1], stone)
    shortest = FAR
    for cell in range(len(around)):
        shortest = min(shortest, one[cell] + other[cell] - int(state[cell] == 0))
    for cell in range(len(around)):
        length = one[cell] + other[cell] - int(state[cell] == 0)
        if length < FAR:
            planes[cell, first] = 1 / (1 + min(one[cell], other[cell]))
            planes[cell, first + 1] = 1 / (1 + max(one[cell], other[cell]))
            planes[cell, first + 2] = 2 / (1 + length)
            planes[cell, first + 3] = length == shortest
        for way in range(6):
            left, right = around[cell, way], around[cell, (way + 2) % 6]
            if min(left, right) >= 0 and state[left] == state[right] == stone:
                between = around[cell, (way + 1) % 6]
                if between >= 0 and state[between] != stone and state[cell] != stone:
                    planes[cell, first + 4] = 1


Tables = tuple[Array, Array, int]
"""`around`, `edges` and the board's width."""


@kernel
def heuristic(states: Array, tables: Tables) -> Array:
    """Count 100 for each stone that the opponent's best chain lacks, less the mover's."""
    around, edges, _ = tables
    scores = np.zeros(len(states), np.int64)
    for b in range(len(states)):
        for player in range(2):
            distances = distances_to(states[b], around, edges[player, 0], player + 1)
            lacking = FAR
            for cell in range(len(around)):
                if edges[player, 1, cell]:
                    lacking = min(lacking, distances[cell])
            scores[b] += 100 * (-lacking if player == states[b, PLAYER] else lacking)
    return scores


@kernel
def _step(states: Array, actions: Array, tables: Tables) -> Array:
    return step(states, actions, *tables)


@kernel
def _status(state: Array, tables: Tables) -> tuple[int, float]:
    return state[PLAYER], (np.nan, 1.0, -1.0)[state[WINNER]]


@kernel
def _survey(states: Array, tables: Tables) -> tuple[Array, Array, Array]:
    return survey(states)


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: Tables) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, _step, _status, _survey, heuristic)
