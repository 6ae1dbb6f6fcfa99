"""Compiled rules of Go.

A state is an int16 row of four parts:

1. The stones.
2. Each point's label, which is its index at the start. A symmetry moves labels with their points.
3. The log, with an entry for each pass, each stone played and each stone captured. Entries name
   points by label, so the log holds in every orientation. Undoing it gives each earlier board.
4. The fields below.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, inner_kernel, kernel
from azero.games.go import chains
from azero.games.go.bitboards import (
    Grid,
    beside,
    captured_by,
    empty_points,
    flood,
    holding,
    in_atari,
)
from azero.games.go.bits import Bits, count, from_words, load, lowest, position, store
from azero.games.go.chains import BLACK, EMPTY

PLAYER, PASSES, PLIES, HALF_KOMI, LOGGED = -1, -2, -3, -4, -5
"""Who moves, the passes in a row, the moves so far, twice the komi, and the log's length."""
PLIES_PER_POINT = 3
"""After so many moves for each point, a game is counted as it stands."""
PLAYED, CAPTURED_BLACK, CAPTURED_WHITE, PASSED = 0, 1, 2, 3
"""An entry is KINDS * label + its kind. Undoing it puts that kind on the point, as a colour."""
KINDS = 4
_LATE = 0.3
"""Search considers a first pass once less than this share of the points is on offer."""


def new_state(points: int, komi: float) -> Array:
    """Return the empty board. The log has room to capture all that is played or set up."""
    state = np.zeros((3 + 2 * PLIES_PER_POINT) * points - LOGGED, np.int16)
    state[points : 2 * points] = np.arange(points)
    state[HALF_KOMI] = round(2 * komi)
    return state


@inline_kernel
def log_of(state: Array, points: int) -> Array:
    """Return the entries so far, oldest first."""
    return state[2 * points : 2 * points + state[LOGGED]]


@inline_kernel
def points_by_label(state: Array, points: int) -> Array:
    """Return where each label is."""
    labelled = np.empty(points, np.int32)
    for point in range(points):
        labelled[state[points + point]] = point
    return labelled


@inline_kernel
def is_over(state: Array, points: int) -> bool:
    """Tell whether two passes or the limit on moves have ended the game."""
    return bool(state[PASSES] >= 2 or state[PLIES] >= PLIES_PER_POINT * points)


@inline_kernel
def _log(state: Array, points: int, label: int, kind: int) -> None:
    state[2 * points + state[LOGGED]] = KINDS * label + kind
    state[LOGGED] += 1


@kernel
def _log_captures(before: Array, state: Array, points: int) -> None:
    """Go by label, so that all orientations log alike."""
    for label, point in enumerate(points_by_label(state, points)):
        if state[point] == EMPTY and before[point] != EMPTY:
            _log(state, points, label, before[point])


@kernel
def step(states: Array, actions: Array, around: Array) -> Array:
    """Return the states after their actions. The action after the last point is the pass."""
    after = states.copy()
    points = len(around)
    walk = chains.new_walk(len(around))
    for b in range(len(after)):
        state, action = after[b], actions[b]
        if action == points:
            _log(state, points, 0, PASSED)
            state[PASSES] += 1
        else:
            _log(state, points, state[points + action], PLAYED)
            if chains.place(state[:points], action, BLACK + state[PLAYER], around, walk):
                _log_captures(states[b], state, points)
            state[PASSES] = 0
        state[PLAYER] = 1 - state[PLAYER]
        state[PLIES] += 1
    return after


@inline_kernel
def new_labels(grid: Grid) -> Array:
    """Return room for `find_labels`."""
    return np.empty((grid.points, len(grid.nowhere)), np.int64)


@inner_kernel
def find_labels(state: Array, grid: Grid, by_label: Array) -> None:
    """Store each label's point in its row."""
    point = lowest(from_words(grid.everywhere))
    for index in range(grid.points, 2 * grid.points):
        store(point, by_label, np.int64(state[index]))  # type: ignore[arg-type]
        point = point << 1


@inner_kernel
def labelled(entry: int, grid: Grid, by_label: Array) -> Bits:
    """Return the point that an entry of the log names."""
    return load(from_words(grid.nowhere), by_label, entry // KINDS)


@inner_kernel
def sides(state: Array, grid: Grid) -> tuple[Bits, Bits]:
    """Return the mover's stones, and the opponent's."""
    colour = BLACK + state[PLAYER]
    return holding(state, colour, grid), holding(state, chains.other(colour), grid)


@inner_kernel
def enclosed(own: Bits, other: Bits, grid: Grid) -> tuple[Bits, Bits]:
    """Return the empty regions that only one side borders, and those of the other side."""
    empty = empty_points(own, other, grid)
    own_reach = flood(beside(own, grid) & empty, empty, grid)
    other_reach = flood(beside(other, grid) & empty, empty, grid)
    return own_reach & ~other_reach, other_reach & ~own_reach


@inner_kernel
def legal_points(
    state: Array, own: Bits, other: Bits, grid: Grid, by_label: Array
) -> tuple[Bits, Bits]:
    """Return where the mover's stone is no suicide, and repeats no board.

    Also return the empty points that the mover surrounds, and need not fill to connect.
    """
    empty = empty_points(own, other, grid)
    safe = own ^ in_atari(own, empty, grid)
    legal = empty & beside(empty | safe | in_atari(other, empty, grid), grid)
    surrounded = empty & ~beside(from_words(grid.everywhere) ^ safe, grid)
    return legal & ~_repeats(state, own, other, grid, by_label), surrounded


@inner_kernel
def _repeats(state: Array, own: Bits, other: Bits, grid: Grid, by_label: Array) -> Bits:
    """Go back through the log. A move can restore only a board of which one stone is gone."""
    colour = BLACK + state[PLAYER]
    earlier_own, earlier_other = own, other
    repeats = from_words(grid.nowhere)
    for index in range(state[LOGGED] - 1, -1, -1):
        entry = state[2 * grid.points + index]
        point = labelled(entry, grid, by_label)
        if entry % KINDS == colour:
            earlier_own |= point
        elif entry % KINDS == chains.other(colour):
            earlier_other |= point
        elif entry % KINDS == PLAYED:
            earlier_own &= ~point
            earlier_other &= ~point
            move = earlier_own ^ own
            if count(move) == 1 and not move & (own | other):  # noqa: SIM102
                if earlier_other == other ^ captured_by(move, own, other, grid):
                    repeats |= move
    return repeats


@bare_kernel
def lead(state: Array, owners: Array) -> float:
    """Return by how many points Black leads, given each point's owner."""
    total = -state[HALF_KOMI] / 2
    for owner in owners:
        total += owner
    return float(total)


@kernel
def count_boards(states: Array, around: Array) -> tuple[Array, Array]:
    """Return each point's owner and Black's lead, as the boards stand."""
    owners = np.empty((len(states), len(around)), np.float32)
    leads = np.empty(len(states), np.float32)
    for b in range(len(states)):
        owned = chains.area(states[b, : len(around)], around)
        for point in range(len(around)):
            owners[b, point] = owned[point]
        leads[b] = lead(states[b], owned)
    return owners, leads


@kernel
def survey(states: Array, around: Array, grid: Grid, narrow: bool) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey. With `narrow`, only the moves that are worth a search."""
    players, results = np.empty(len(states), np.int8), np.empty(len(states), np.float32)
    moves = np.zeros((len(states), grid.points + 1), np.bool_)
    by_label = new_labels(grid)
    for b in range(len(states)):
        players[b] = states[b, PLAYER]
        results[b] = _survey(states[b], moves[b], around, grid, narrow, by_label)
    return players, moves, results


@inner_kernel
def _survey(
    state: Array, moves: Array, around: Array, grid: Grid, narrow: bool, by_label: Array
) -> float:
    """Mark the moves, and return the result."""
    own, other = sides(state, grid)
    if is_over(state, grid.points):
        own_area, other_area = enclosed(own, other, grid)
        own_lead = count(own | own_area) - count(other | other_area)
        return float(np.sign((1 - 2 * state[PLAYER]) * own_lead - state[HALF_KOMI] / 2))
    find_labels(state, grid, by_label)
    offered, surrounded = legal_points(state, own, other, grid, by_label)
    while narrow and surrounded:
        point = lowest(surrounded)
        surrounded ^= point
        if chains.holds_diagonals(state, position(point), BLACK + state[PLAYER], around):
            offered &= ~point
    moves[grid.points] = not narrow or state[PASSES] > 0 or count(offered) < _LATE * grid.points
    while offered:
        moves[np.uint64(position(offered))] = True
        offered ^= lowest(offered)
    return np.nan
