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
from azero.base.jit import bare_kernel, inline_kernel, kernel
from azero.games.go import chains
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


@kernel
def legal_points(state: Array, liberties: Array, around: Array) -> Array:
    """Return bool[points]: where the mover's stone is no suicide, and repeats no board."""
    points = len(around)
    colour = BLACK + state[PLAYER]
    stones = state[:points]
    legal = np.zeros(points, np.bool_)
    for point in range(points):
        if stones[point] == EMPTY:
            legal[point] = not chains.is_suicide(stones, liberties, point, colour, around)
    _forbid_repeats(state, legal, around)
    return legal


@kernel
def _forbid_repeats(state: Array, legal: Array, around: Array) -> None:
    """Go back through the log. A move can restore only a board of which one stone is gone."""
    points = len(around)
    colour = BLACK + state[PLAYER]
    stones = state[:points]
    earlier = state[:points].copy()
    where = points_by_label(state, points)
    gone = sum_of_gone = 0  # the stones of the earlier board that are not there now
    after = stones.copy()
    tried = -1
    for entry in log_of(state, points)[::-1]:
        point = where[entry // KINDS]
        kind = entry % KINDS
        if kind == PASSED:
            continue
        if earlier[point] != EMPTY and earlier[point] != stones[point]:
            gone, sum_of_gone = gone - 1, sum_of_gone - point
        earlier[point] = kind
        if earlier[point] != EMPTY and earlier[point] != stones[point]:
            gone, sum_of_gone = gone + 1, sum_of_gone + point
        move = sum_of_gone
        if kind == PLAYED and gone == 1 and legal[move] and earlier[move] == colour:
            if move != tried:
                after = stones.copy()
                tried = move
                chains.place(after, move, colour, around, chains.new_walk(points))
            legal[move] = not _same(after, earlier)


@bare_kernel
def _same(one: Array, another: Array) -> bool:
    for point in range(len(one)):  # noqa: SIM110  # Numba has no generator expressions
        if one[point] != another[point]:
            return False
    return True


@bare_kernel
def lead(state: Array, owners: Array) -> float:
    """Return by how many points Black leads, given each point's owner."""
    total = -state[HALF_KOMI] / 2
    for owner in owners:
        total += owner
    return float(total)


@kernel
def count(states: Array, around: Array) -> tuple[Array, Array]:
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
def survey(states: Array, around: Array, narrow: bool) -> tuple[Array, Array, Array]:
    """Return the fields of a Survey. With `narrow`, only the moves that are worth a search."""
    points = len(around)
    players, results = np.empty(len(states), np.int8), np.empty(len(states), np.float32)
    moves = np.zeros((len(states), points + 1), np.bool_)
    for b in range(len(states)):
        state = states[b]
        stones = states[b, :points]
        players[b] = state[PLAYER]
        results[b] = np.nan
        if is_over(state, points):
            results[b] = np.sign(lead(state, chains.area(stones, around)))
            continue
        liberties = chains.liberty_counts(stones, around)
        legal = legal_points(state, liberties, around)
        offered = 0
        for point in range(points):
            if not legal[point]:
                continue
            if narrow and chains.is_eye(stones, liberties, point, BLACK + state[PLAYER], around):
                continue
            moves[b, point] = True
            offered += 1
        moves[b, points] = not narrow or state[PASSES] > 0 or offered < _LATE * points
    return players, moves, results
