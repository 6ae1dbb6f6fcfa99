"""Play a board out at random, with just enough sense that living groups stay alive.

A player answers an atari, takes the vital point of a small eye, blocks the last move, and else
plays anywhere. It fills no eye of its own, and gives stones away only in a shape that leaves the
opponent a single eye.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.go import chains
from azero.games.go.chains import BLACK, EMPTY, LISTED, OFF, WHITE, other

_NONE = -1
_MOST_USES = 5
"""Of one point in a playout. Then the player passes, as some captures can go on for ever."""
_LARGEST_DEAD_EYE = 6
_MOST_ROOM = 6
"""The neighbours of a point in such an eye have no more empty neighbours, all told."""


class _Table(NamedTuple):
    """A board in play, and the room to try moves on it."""

    stones: Array
    trial: Array
    around: Array
    walk: Array
    inner_walk: Array
    seen: Array
    order: Array
    uses: Array


@kernel
def mean_owners(stones: Array, around: Array, draws: Array) -> Array:
    """Return each point's mean owner, from -1 to 1. Each colour begins every other playout.

    `draws` has a row for each playout, with a random number from 0 to 1 for each of its moves.
    """
    points = len(stones)
    walks = chains.new_walk(points), chains.new_walk(points)
    seen = np.zeros(points, np.bool_)
    order = np.arange(points)
    table = _Table(stones.copy(), stones.copy(), around, *walks, seen, order, order.copy())
    owners = np.zeros(points)
    for playout in range(len(draws)):
        chains.copy_board(stones, table.stones)
        _play_out(table, BLACK + playout % 2, draws[playout])
        final = chains.area(table.stones, around)
        for point in range(points):
            owners[point] += final[point] / len(draws)
    return owners


@bare_kernel
def _play_out(table: _Table, colour: int, draws: Array) -> None:
    last = _NONE
    ko = _NONE
    passes = 0
    table.uses[:] = 0
    for ply in range(len(draws)):
        move = _NONE
        if last != _NONE:
            move = _answer(table, colour, last, ko)
        if last != _NONE and move == _NONE:
            move = _block(table, colour, last, ko, draws[ply])
        if move == _NONE:
            move = _any_move(table, colour, ko, draws[ply])
        if move != _NONE:
            table.uses[move] += 1
            move = move if table.uses[move] <= _MOST_USES else _NONE
        passes = passes + 1 if move == _NONE else 0
        if passes == 2:
            return
        ko = _NONE if move == _NONE else _play(table, move, colour)
        last = move
        colour = other(colour)


@bare_kernel
def _play(table: _Table, move: int, colour: int) -> int:
    """Make a move. Return the point where the opponent may not take back at once, if any."""
    stones, around = table.stones, table.around
    if chains.place(stones, move, colour, around, table.walk) != 1:
        return _NONE
    members, _, liberty = _chain(table, stones, move)
    return liberty if members == 1 and chains.room_at(stones, move, around) == 1 else _NONE


@bare_kernel
def _chain(table: _Table, stones: Array, point: int) -> tuple[int, int, int]:
    """Return a chain's stones, its liberties up to 2, and one of those.

    Unlike `trace`, it stops at the second liberty. A chain with fewer stays listed in `walk`.
    """
    listed = table.walk[LISTED]
    seen = table.seen
    listed[0], seen[point] = point, True
    done = 0
    members = 1
    liberties = 0
    liberty = _NONE
    while done < members and liberties < 2:
        for way in range(4):
            near = table.around[listed[done], way]
            if near in (OFF, liberty) or seen[near]:
                continue
            if stones[near] == EMPTY:
                liberties = liberties + 1
                liberty = near
            elif stones[near] == stones[point]:
                listed[members], seen[near] = near, True
                members += 1
        done += 1
    for index in range(members):
        seen[listed[index]] = False
    return members, liberties, liberty


@bare_kernel
def _answer(table: _Table, colour: int, last: int, ko: int) -> int:
    """Return what the opponent's `last` move calls for, if anything."""
    stones, around = table.stones, table.around
    if chains.room_at(stones, last, around) < 2:
        _, liberties, liberty = _chain(table, stones, last)
        if liberties == 1 and liberty != ko and _is_sensible(table, liberty, colour):
            return liberty
    for way in range(4):
        near = around[last, way]
        if near != OFF and stones[near] == colour and chains.room_at(stones, near, around) < 2:
            move = _rescue(table, near, ko)
            if move != _NONE:
                return move
    for way in range(4):
        near = around[last, way]
        if near != OFF and stones[near] == EMPTY:
            move = _vital_point(table, near)
            if move != _NONE and move != ko and _is_sensible(table, move, colour):
                return move
    return _NONE


@bare_kernel
def _block(table: _Table, colour: int, last: int, ko: int, draw: float) -> int:
    """Return a safe move around `last` that touches the opponent, and has an own stone near."""
    stones, around = table.stones, table.around
    for turn in range(8):
        move = around[last, (int(8 * draw) + turn) % 8]
        if move in (OFF, ko) or stones[move] != EMPTY:
            continue
        supported = touching = False
        for way in range(8):
            near = around[move, way]
            supported |= near != OFF and stones[near] == colour
            touching |= near != OFF and way < 4 and stones[near] == other(colour)
        if supported and touching and _liberties_after(table, move, colour)[1] > 1:
            return move
    return _NONE


@bare_kernel
def _rescue(table: _Table, point: int, ko: int) -> int:
    """If the chain at `point` is in atari, capture a neighbour of it, or else add a stone.

    Inside an eye that saves nothing, but it keeps the opponent from dividing the eye.
    """
    stones = table.stones
    colour = table.stones[point]
    walk = table.inner_walk
    _, liberties, liberty = _chain(table, stones, point)
    if liberties > 1:
        return _NONE
    border = chains.trace(stones, point, table.around, walk)[1]
    for index in range(-border, 0):
        near = walk[LISTED, index]
        if stones[near] != EMPTY and chains.room_at(stones, near, table.around) < 2:
            _, theirs, capture = _chain(table, stones, near)
            if theirs == 1 and capture != ko:
                return capture
    return liberty if liberty != ko and _is_sensible(table, liberty, colour) else _NONE


@bare_kernel
def _vital_point(table: _Table, point: int) -> int:
    """If `point` lies in a small eye that one stone would kill or divide, return that place."""
    stones = table.stones
    around = table.around
    walk = table.walk
    if not _may_be_small_eye(stones, point, around):
        return _NONE
    members, border = chains.trace(stones, point, around, walk)
    black = chains.on_border(BLACK, stones, walk, border)
    if not 3 <= members <= _LARGEST_DEAD_EYE or 0 < black < border:
        return _NONE
    return _centre(stones, around, walk, members)


@bare_kernel
def _may_be_small_eye(stones: Array, point: int, around: Array) -> bool:
    """Rule most regions out by what lies within two steps, as tracing a large one is slow."""
    colours, far_room = 0, 0
    for way in range(4):
        near = around[point, way]
        if near == OFF:
            continue
        colours |= stones[near]
        for onward in range(4 if stones[near] == EMPTY else 0):
            far = around[near, onward]
            if far != OFF:
                colours |= stones[far]
                far_room += stones[far] == EMPTY
    return 0 < far_room <= _MOST_ROOM and colours != BLACK | WHITE


@bare_kernel
def _centre(stones: Array, around: Array, walk: Array, members: int) -> int:
    """Return the one point of the shape just traced that touches nearly all others, if any."""
    centre = _NONE
    most = 0
    links = 0
    for index in range(members):
        point = walk[LISTED, index]
        touched = 0
        for way in range(4):
            near = around[point, way]
            touched += near != OFF and stones[near] == stones[point]
        links += touched
        if touched > most:
            centre, most = point, touched
    has_square = links >= 2 * members
    return centre if most >= members - 1 - has_square else _NONE


@bare_kernel
def _any_move(table: _Table, colour: int, ko: int, draw: float) -> int:
    """Try the empty points in a random order."""
    count = 0
    for point in range(len(table.stones)):
        table.order[count] = point
        count += table.stones[point] == EMPTY and point != ko
    while count:
        index = int(draw * count)
        move = table.order[index]
        vital = _vital_point(table, move)
        if vital != _NONE and vital != ko and _is_sensible(table, vital, colour):
            return vital
        if _is_sensible(table, move, colour):
            return move
        draw = draw * 7919 % 1  # its later digits are a new draw
        count -= 1
        table.order[index] = table.order[count]
    return _NONE


@bare_kernel
def _is_sensible(table: _Table, move: int, colour: int) -> bool:
    if chains.room_at(table.stones, move, table.around) > 1:
        return True
    if _is_own_eye(table, move, colour):
        return False
    members, liberties, captured = _liberties_after(table, move, colour)
    if liberties != 1:
        return liberties > 1
    if members == 1 or captured:
        return True
    small = members <= _LARGEST_DEAD_EYE
    return small and _centre(table.trial, table.around, table.walk, members) != _NONE


@bare_kernel
def _liberties_after(table: _Table, move: int, colour: int) -> tuple[int, int, int]:
    """Try a move. Return its chain's stones and liberties, and the stones that it captures."""
    chains.copy_board(table.stones, table.trial)
    captured = chains.place(table.trial, move, colour, table.around, table.walk)
    members, liberties, _ = _chain(table, table.trial, move)
    return members, liberties, captured


@bare_kernel
def _is_own_eye(table: _Table, point: int, colour: int) -> bool:
    """A false eye counts too, until a chain beside it is in atari."""
    stones, around = table.stones, table.around
    for way in range(4):
        near = around[point, way]
        if near != OFF and stones[near] != colour:
            return False
    if chains.holds_diagonals(stones, point, colour, around):
        return True
    for way in range(4):
        near = around[point, way]
        if near != OFF and _chain(table, stones, near)[1] == 1:
            return False
    return True
