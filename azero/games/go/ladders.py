"""Read out whether a chain with one or two liberties can be chased to its death."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inline_kernel, inner_kernel
from azero.games.go.bitboards import Grid, beside, captured_by, empty_points, flood
from azero.games.go.bits import Bits, count, load, lowest, store

_MAX_BOARDS = 100
"""A ladder that takes more reading counts as broken."""
_FREE = 3
_SETS = 3
"""A board that waits to be read is its prey, all stones of the prey's colour, and the hunters."""


@inline_kernel
def new_stack(grid: Grid) -> Array:
    """Return room for the boards that wait to be read."""
    return np.empty((_SETS * (_MAX_BOARDS + 2), len(grid.nowhere)), np.int64)


@inner_kernel
def is_laddered(prey: Bits, friends: Bits, hunters: Bits, grid: Grid, stack: Array) -> bool:
    """Tell whether a chain in atari cannot run, or whether ataris capture one with two liberties.

    `friends` are all the stones of its colour.
    """
    liberties = count(beside(prey, grid) & empty_points(friends, hunters, grid))
    if liberties == 1:
        liberties, prey, friends, hunters = _run(prey, friends, hunters, grid)
    if liberties != 2:
        return liberties < 2
    _push(stack, 0, prey, friends, hunters)
    waiting = 1
    for _ in range(_MAX_BOARDS):
        if not waiting:
            break
        waiting -= 1
        prey = load(prey, stack, _SETS * waiting)
        friends = load(prey, stack, _SETS * waiting + 1)
        hunters = load(prey, stack, _SETS * waiting + 2)
        ataris = beside(prey, grid) & empty_points(friends, hunters, grid)
        while ataris:
            move = lowest(ataris)
            ataris ^= move
            survivors = friends ^ captured_by(move, hunters, friends, grid)
            liberties, longer, its_friends, its_hunters = _run(
                prey, survivors, hunters | move, grid
            )
            if liberties < 2:
                return True
            if liberties == 2:
                _push(stack, waiting, longer, its_friends, its_hunters)
                waiting += 1
    return False


@inner_kernel
def _push(stack: Array, place: int, prey: Bits, friends: Bits, hunters: Bits) -> None:
    store(prey, stack, _SETS * place)
    store(friends, stack, _SETS * place + 1)
    store(hunters, stack, _SETS * place + 2)


@inner_kernel
def _run(prey: Bits, friends: Bits, hunters: Bits, grid: Grid) -> tuple[int, Bits, Bits, Bits]:
    """Extend a chain from atari. Return its liberties, and the three sets as they are then.

    A chain that can capture counts as free.
    """
    empty = empty_points(friends, hunters, grid)
    border = beside(prey, grid)
    move = border & empty
    longer = flood(prey | move, friends | move, grid)
    if count(beside(longer, grid) & empty & ~move) >= _FREE:
        return _FREE, prey, friends, hunters
    untried = border & hunters
    while untried:
        hunter = flood(lowest(untried), hunters, grid)
        if count(beside(hunter, grid) & empty) < 2:
            return _FREE, prey, friends, hunters
        untried &= ~hunter
    hunters ^= captured_by(move, friends, hunters, grid)
    friends |= move
    liberties = count(beside(longer, grid) & empty_points(friends, hunters, grid))
    return liberties, longer, friends, hunters
