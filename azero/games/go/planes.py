"""The network's input. The manual's page on Go lists the planes."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel
from azero.games.go import kernels
from azero.games.go.bitboards import Grid, beside, empty_points, flood, shifted
from azero.games.go.bits import Bits, count, from_words, lowest, position
from azero.games.go.kernels import HALF_KOMI, KINDS, LOGGED, PASSED, PASSES, PLAYED, PLAYER
from azero.games.go.ladders import is_laddered, new_stack

_OWN, _OTHER, _FORBIDDEN, _ONES, _KOMI, _AFTER_PASS, _HISTORY = range(7)
_MOVES_SHOWN, _MOST_LIBERTIES = 4, 3
_LIBERTIES = _HISTORY + _MOVES_SHOWN
_LADDER, _AREA, _LEAD, _OWN_MOVE = range(
    _LIBERTIES + _MOST_LIBERTIES, _LIBERTIES + _MOST_LIBERTIES + 4
)
_OTHER_MOVE = _OWN_MOVE + 3
_CHAIN_SIZE, _MORE_LIBERTIES, _ALL = range(_OTHER_MOVE + 3, _OTHER_MOVE + 6)
_LOG2 = np.log2(np.arange(1, 19 * 19 + 2))
"""By a count of stones: the logarithm of one more."""


@kernel
def encode(states: Array, grid: Grid, features: bool) -> Array:
    """Return float32[B, points, planes], as the player to move sees each state."""
    batch = np.empty((len(states), grid.points, _ALL if features else _LIBERTIES), np.float32)
    stack = new_stack(grid)
    by_label = kernels.new_labels(grid)
    for b in range(len(states)):
        _encode(batch[b], states[b], grid, features, stack, by_label)
    return batch


@inner_kernel
def _encode(
    planes: Array, state: Array, grid: Grid, features: bool, stack: Array, by_label: Array
) -> None:
    _clear(planes)
    kernels.find_labels(state, grid, by_label)
    own, other = kernels.sides(state, grid)
    legal, _ = kernels.legal_points(state, own, other, grid, by_label)
    _write(planes, _OWN, own, 1.0)
    _write(planes, _OTHER, other, 1.0)
    _write(planes, _FORBIDDEN, empty_points(own, other, grid) ^ legal, 1.0)
    own_komi = (2 * state[PLAYER] - 1) * state[HALF_KOMI] / 2
    _fill(planes, _ONES, 1.0)
    _fill(planes, _KOMI, 2 * own_komi / grid.points)
    if state[PASSES]:
        _fill(planes, _AFTER_PASS, 1.0)
    _write_history(planes, state, grid, by_label)
    if not features:
        return
    _write_area(planes, own, other, own_komi, grid)
    own_weak, own_strong = _write_chains(planes, own, other, grid, stack)
    other_weak, other_strong = _write_chains(planes, other, own, grid, stack)
    _write_moves(planes, _OWN_MOVE, own, other, own_strong, other_weak, grid)
    _write_moves(planes, _OTHER_MOVE, other, own, other_strong, own_weak, grid)


@inner_kernel
def _clear(planes: Array) -> None:
    numbers = planes.reshape(planes.size)
    for index in range(len(numbers)):
        numbers[index] = 0


@inner_kernel
def _fill(planes: Array, plane: int, value: float) -> None:
    for point in range(len(planes)):
        planes[point, np.uint64(plane)] = value


@inner_kernel
def _write(planes: Array, plane: int, points: Bits, value: float) -> None:
    while points:
        planes[np.uint64(position(points)), np.uint64(plane)] = value
        points ^= lowest(points)


@inner_kernel
def _write_history(planes: Array, state: Array, grid: Grid, by_label: Array) -> None:
    age = 0
    for index in range(state[LOGGED] - 1, -1, -1):
        entry = state[2 * grid.points + index]
        if entry % KINDS == PLAYED:
            point = position(kernels.labelled(entry, grid, by_label))
            planes[point, _HISTORY + age] = 1
            age += 1
        elif entry % KINDS == PASSED:
            age += 1
        if age == _MOVES_SHOWN:
            return


@inner_kernel
def _write_area(planes: Array, own: Bits, other: Bits, own_komi: float, grid: Grid) -> None:
    own_area, other_area = kernels.enclosed(own, other, grid)
    _write(planes, _AREA, own_area, 1.0)
    _write(planes, _AREA, other_area, -1.0)
    lead = count(own | own_area) - count(other | other_area) + own_komi
    _fill(planes, _LEAD, np.tanh(lead / 4))


@inner_kernel
def _write_chains(
    planes: Array, stones: Bits, hunters: Bits, grid: Grid, stack: Array
) -> tuple[Bits, Bits]:
    """Describe one side's chains. Return those in atari, and those with over three liberties."""
    empty = empty_points(stones, hunters, grid)
    weak = strong = from_words(grid.nowhere)
    unseen = stones
    while unseen:
        chain = flood(lowest(unseen), stones, grid)
        unseen ^= chain
        liberties = count(beside(chain, grid) & empty)
        plane, value = _LIBERTIES + liberties - 1, 1.0
        if liberties > _MOST_LIBERTIES:
            plane, value = _MORE_LIBERTIES, min(liberties - _MOST_LIBERTIES, 4) / 4
            strong |= chain
        if liberties == 1:
            weak |= chain
        caught = liberties <= 2 and is_laddered(chain, stones, hunters, grid, stack)
        size = _LOG2[count(chain)] / 4
        while chain:
            point = np.uint64(position(chain))
            chain ^= lowest(chain)
            planes[point, plane] = value
            planes[point, _CHAIN_SIZE] = size
            planes[point, _LADDER] = caught
    return weak, strong


@inner_kernel
def _write_moves(
    planes: Array, first: int, own: Bits, other: Bits, strong: Bits, weak: Bits, grid: Grid
) -> None:
    """Show what one side's stone would do on each empty point.

    `strong` are its chains with over three liberties, and `weak` the other's in atari.
    """
    empty = empty_points(own, other, grid)
    left, right, up, down = shifted(empty, grid)
    three_liberties = (left & right & (up | down)) | (up & down & (left | right))
    safe = three_liberties | beside(strong, grid)
    moves = empty & (~safe | beside(weak, grid))
    while moves:
        move = lowest(moves)
        moves ^= move
        captured = flood(beside(move, grid) & weak, weak, grid)
        chain = flood(move, own, grid)
        liberties = count(beside(chain, grid) & ((empty ^ move) | captured))
        point = position(move)
        planes[point, first] = liberties <= 1
        planes[point, first + 1] = liberties == 2
        planes[point, first + 2] = _LOG2[count(captured)] / 2
