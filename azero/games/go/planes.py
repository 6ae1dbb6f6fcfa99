"""The network's input, with ladders read out. The manual's page on Go lists the planes."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.go import chains, kernels
from azero.games.go.chains import BLACK, EMPTY, LISTED, other
from azero.games.go.kernels import HALF_KOMI, KINDS, PASSED, PASSES, PLAYED, PLAYER

_MAX_BOARDS = 100
"""A ladder that takes more reading counts as broken."""
_FREE = 3


@kernel
def laddered(stones: Array, liberties: Array, around: Array) -> Array:
    """Return bool[points]: chains in atari that cannot run, and those that one atari would trap."""
    caught, read = np.zeros(len(stones), np.bool_), np.zeros(len(stones), np.bool_)
    boards = np.empty((_MAX_BOARDS + 2, len(stones)), stones.dtype)
    walk = chains.new_walk(len(stones))
    for point in range(len(stones)):
        if read[point] or not 1 <= liberties[point] <= 2:
            continue
        chains.copy_board(stones, boards[0])
        left = _run(boards[0], point, around, walk) if liberties[point] == 1 else 2
        falls = left < 2 or (left == 2 and _hunt(boards, point, around, walk))
        for index in range(chains.trace(stones, point, around, walk)[0]):
            caught[walk[LISTED, index]], read[walk[LISTED, index]] = falls, True
    return caught


@bare_kernel
def _hunt(boards: Array, prey: int, around: Array, walk: Array) -> bool:
    """Tell whether ataris capture a chain that has two liberties on `boards[0]`.

    `boards` is the stack of those that wait to be read. Its last holds the one being read.
    """
    waiting = 1
    hunter = other(boards[0, prey])
    board = boards[-1]
    for _ in range(_MAX_BOARDS):
        if not waiting:
            break
        waiting -= 1
        chains.copy_board(boards[waiting], board)
        for point in _two_liberties(board, prey, around, walk):
            after = boards[waiting]
            chains.copy_board(board, after)
            chains.place(after, point, hunter, around, walk)
            left = _run(after, prey, around, walk)
            if left < 2:
                return True
            if left == 2:
                waiting += 1
    return False


@bare_kernel
def _run(stones: Array, prey: int, around: Array, walk: Array) -> int:
    """Extend a chain from atari, and return its liberties. One that can capture counts as free."""
    border = chains.trace(stones, prey, around, walk)[1]
    way_out = -1
    for index in range(-border, 0):
        point = walk[LISTED, index]
        if stones[point] == EMPTY:
            way_out = point
        elif _in_atari(stones, point, around, walk[2:]):
            return _FREE
    chains.place(stones, way_out, stones[prey], around, walk)
    return chains.liberties_of(stones, prey, around, walk)


@bare_kernel
def _in_atari(stones: Array, point: int, around: Array, walk: Array) -> bool:
    return (
        chains.room_at(stones, point, around) < 2
        and chains.liberties_of(stones, point, around, walk) < 2
    )


@bare_kernel
def _two_liberties(stones: Array, prey: int, around: Array, walk: Array) -> tuple[int, int]:
    first = second = -1
    for index in range(-chains.trace(stones, prey, around, walk)[1], 0):
        if stones[walk[LISTED, index]] == EMPTY:
            first, second = second, walk[LISTED, index]
    return first, second


_OWN, _OTHER, _FORBIDDEN, _ONES, _KOMI, _AFTER_PASS, _HISTORY = range(7)
_MOVES_SHOWN, _MOST_LIBERTIES = 4, 3
_LIBERTIES = _HISTORY + _MOVES_SHOWN
_LADDER, _AREA, _LEAD, _OWN_MOVE = range(
    _LIBERTIES + _MOST_LIBERTIES, _LIBERTIES + _MOST_LIBERTIES + 4
)
_OTHER_MOVE = _OWN_MOVE + 3
_CHAIN_SIZE, _MORE_LIBERTIES, _ALL = range(_OTHER_MOVE + 3, _OTHER_MOVE + 6)


@kernel
def encode(states: Array, around: Array, features: bool) -> Array:
    """Return float32[B, points, planes], as the player to move sees each state."""
    planes = np.zeros((len(states), len(around), _ALL if features else _LIBERTIES), np.float32)
    for b in range(len(states)):
        liberties = chains.liberty_counts(states[b, : len(around)], around)
        _write_position(planes[b], states[b], liberties, around)
        _write_history(planes[b], states[b])
        if features:
            _write_features(planes[b], states[b], liberties, around)
            _write_chains(planes[b], states[b, : len(around)], liberties, around)
            _write_moves(planes[b], states[b], liberties, around)
    return planes


@kernel
def _write_position(planes: Array, state: Array, liberties: Array, around: Array) -> None:
    colour = BLACK + state[PLAYER]
    legal = kernels.legal_points(state, liberties, around)
    own_komi = (2 * state[PLAYER] - 1) * state[HALF_KOMI] / 2
    for point in range(len(around)):
        planes[point, _OWN] = state[point] == colour
        planes[point, _OTHER] = state[point] == other(colour)
        planes[point, _FORBIDDEN] = state[point] == EMPTY and not legal[point]
        planes[point, _ONES] = 1
        planes[point, _KOMI] = 2 * own_komi / len(around)
        planes[point, _AFTER_PASS] = state[PASSES] > 0


@kernel
def _write_history(planes: Array, state: Array) -> None:
    where = kernels.points_by_label(state, len(planes))
    age = 0
    for entry in kernels.log_of(state, len(planes))[::-1]:
        if entry % KINDS == PLAYED:
            planes[where[entry // KINDS], _HISTORY + age] = 1
            age += 1
        elif entry % KINDS == PASSED:
            age += 1
        if age == _MOVES_SHOWN:
            return


@kernel
def _write_features(planes: Array, state: Array, liberties: Array, around: Array) -> None:
    stones = state[: len(around)]
    sign = 1 - 2 * state[PLAYER]
    caught = laddered(stones, liberties, around)
    owners = chains.area(stones, around)
    lead = np.tanh(sign * kernels.lead(state, owners) / 4)
    for point in range(len(around)):
        planes[point, _LADDER] = caught[point]
        if stones[point] == EMPTY:
            planes[point, _AREA] = sign * owners[point]
        planes[point, _LEAD] = lead


@kernel
def _write_chains(planes: Array, stones: Array, liberties: Array, around: Array) -> None:
    walk = chains.new_walk(len(around))
    for point in range(len(around)):
        if stones[point] == EMPTY:
            continue
        if liberties[point] <= _MOST_LIBERTIES:
            planes[point, _LIBERTIES + liberties[point] - 1] = 1
        else:
            planes[point, _MORE_LIBERTIES] = min(liberties[point] - _MOST_LIBERTIES, 4) / 4
        if planes[point, _CHAIN_SIZE] == 0:
            members = chains.trace(stones, point, around, walk)[0]
            size = np.log2(1 + members) / 4
            for index in range(members):
                planes[walk[LISTED, index], _CHAIN_SIZE] = size


@kernel
def _write_moves(planes: Array, state: Array, liberties: Array, around: Array) -> None:
    """Show what a stone of each side would do on each empty point."""
    stones = state[: len(around)]
    mover = BLACK + state[PLAYER]
    board = stones.copy()
    walk = chains.new_walk(len(around))
    for point in range(len(around)):
        if stones[point] != EMPTY:
            continue
        for first, colour in (_OWN_MOVE, mover), (_OTHER_MOVE, other(mover)):
            left, captured = chains.outcome_of_move(
                stones, liberties, point, colour, around, board, walk
            )
            planes[point, first], planes[point, first + 1] = left <= 1, left == 2
            if captured:
                planes[point, first + 2] = np.log2(1 + captured) / 2
