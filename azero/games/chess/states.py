"""How a state holds a position and its past, and how an action names a move.

A state is int8. It starts with the cells: a piece of `position.py`, which is negative for Black.
The fields named below follow them. An action is `target * cells + source`, with both cells as the
mover sees them. Nine more planes hold the promotions to a knight, a bishop and a rook, each to the
left, ahead and to the right. All boards are square, and `size` is their side.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel, kernel
from azero.games.chess.bitboards import bit, first, without_first
from azero.games.chess.moves import can_move, en_passant_takers
from azero.games.chess.position import (
    BISHOP,
    BLACK,
    EMPTY,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    WHITE,
    Position,
    ahead,
    attackers,
    checkers,
    is_dead,
    move_parts,
    new_move,
    piece_on,
    play,
)

CASTLING_ROOK, SKIPPING_PAWN = 7, 8
"""In a cell: a rook that may still castle, and a pawn that may be taken en passant."""

PLAYER, STATUS, CLOCK, REPEATS, ANY_REPEAT, HUNDREDS, MOVE_NUMBER, TRAIL_LENGTH, TRAIL = range(9)
"""CLOCK counts the plies since a capture or a pawn's move, and REPEATS how often the position has
stood before. The TRAIL has the two squares of each move since the last one that cannot be undone,
and ANY_REPEAT tells whether one of those repeated a position. The move's number is
100 * HUNDREDS + MOVE_NUMBER."""
STORED_FIELDS = HUNDREDS
LAST_CLOCK = 100
_LONGEST_TRAIL = LAST_CLOCK - 1
MIRRORED = TRAIL + 2 * _LONGEST_TRAIL
UNMIRRORED = MIRRORED + 1
"""A symmetry can only exchange places. It exchanges these two, and the trail is read through it."""
FIELDS = UNMIRRORED + 1

OPEN, CHECKMATE, STALEMATE, DEAD_MATERIAL, FIFTY_MOVES, REPETITION = range(6)
PROMOTION_PLANES = 9


def new_fields() -> Array:
    fields = np.zeros(FIELDS, np.int8)
    fields[[MOVE_NUMBER, UNMIRRORED]] = 1
    return fields


@inner_kernel
def seen_cell(square: int, side: int, size: int) -> int:
    """Return a square's cell as a side sees it, with its own pieces starting at the bottom."""
    row = square >> 3 if side == WHITE else size - 1 - (square >> 3)
    return row * size + (square & 7)


@inner_kernel
def _seen_square(cell: int, side: int, size: int) -> int:
    """Undo `seen_cell`."""
    row = cell // size if side == WHITE else size - 1 - cell // size
    return 8 * row + cell % size


@inner_kernel
def action_of(move: int, side: int, size: int) -> int:
    source, target, promotion = move_parts(move)
    cells = size * size
    plane = seen_cell(target, side, size)
    if promotion not in (EMPTY, QUEEN):
        plane = cells + 3 * (promotion - KNIGHT) + (target & 7) - (source & 7) + 1
    return plane * cells + seen_cell(source, side, size)


@inner_kernel
def _move_of(action: int, position: Position, size: int) -> int:
    cells = size * size
    plane = action // cells
    source = _seen_square(action % cells, position.side, size)
    if plane >= cells:
        target = source + ahead(position.side) + (plane - cells) % 3 - 1
        return new_move(source, target, KNIGHT + (plane - cells) // 3)
    promotes = plane < size and position.pawns & bit(source)
    return new_move(source, _seen_square(plane, position.side, size), QUEEN if promotes else EMPTY)


@bare_kernel
def position_of(state: Array, size: int) -> Position:
    side = BLACK if state[size * size + PLAYER] else WHITE
    white = black = pawns = knights = diagonal = straight = kings = castling = skipping = area = 0
    for row in range(size):
        area |= (1 << size) - 1 << 8 * row
        for column in range(size):
            content = state[row * size + column]
            if content == EMPTY:
                continue
            place = bit(8 * row + column)
            piece = abs(content)
            white |= place if content > 0 else 0
            black |= place if content < 0 else 0
            pawns |= place if piece in (PAWN, SKIPPING_PAWN) else 0
            knights |= place if piece == KNIGHT else 0
            diagonal |= place if piece in (BISHOP, QUEEN) else 0
            straight |= place if piece in (ROOK, QUEEN, CASTLING_ROOK) else 0
            kings |= place if piece == KING else 0
            castling |= place if piece == CASTLING_ROOK else 0
            skipping |= place if piece == SKIPPING_PAWN else 0
    en_passant = bit(first(skipping) + ahead(side)) if skipping else 0
    own, other = (white, black) if side == WHITE else (black, white)
    return Position(
        own, other, pawns, knights, diagonal, straight, kings, castling, en_passant, side, area
    )


@inner_kernel
def result_of(state: Array, size: int) -> float:
    """Return the result for White, which is NaN in an open game."""
    fields = state[size * size :]
    if fields[STATUS] == OPEN:
        return np.nan
    return 2.0 * fields[PLAYER] - 1 if fields[STATUS] == CHECKMATE else 0.0


@bare_kernel
def is_in_check(state: Array, size: int) -> bool:
    return checkers(position_of(state, size)) != 0


@kernel
def step(states: Array, actions: Array, size: int) -> Array:
    after = states.copy()
    for row in range(len(after)):
        make_move(after[row], actions[row], size)
    return after


@bare_kernel
def make_move(state: Array, action: int, size: int) -> None:
    """Change a state in place."""
    fields = state[size * size :]
    before = position_of(state, size)
    move = _move_of(action, before, size)
    source, target, _ = move_parts(move)
    after = play(before, move)
    resets_clock = before.pawns & bit(source) or before.other & bit(target)
    fields[CLOCK] = 0 if resets_clock else min(fields[CLOCK] + 1, LAST_CLOCK)
    if before.side == BLACK:
        number = fields[MOVE_NUMBER] + 1
        fields[HUNDREDS] += number // 100
        fields[MOVE_NUMBER] = number % 100

    length = np.int64(fields[TRAIL_LENGTH])
    loses_right = before.en_passant or before.castling != after.castling
    if resets_clock or loses_right or length == _LONGEST_TRAIL:
        for i in range(TRAIL_LENGTH, TRAIL + 2 * length):
            fields[i] = 0
        fields[ANY_REPEAT] = 0
    else:
        fields[TRAIL + 2 * length] = _in_trail(source, fields, size)
        fields[TRAIL + 2 * length + 1] = _in_trail(target, fields, size)
        fields[TRAIL_LENGTH] += 1
    _write(after, state, size)


@bare_kernel
def settle(state: Array, size: int) -> bool:
    """Complete a state that was set up. Tell whether the side that waits is out of check."""
    position = position_of(state, size)
    _write(position, state, size)
    king = first(position.kings & position.other)
    return not attackers(position, king, position.own | position.other) & position.own


@bare_kernel
def _write(position: Position, state: Array, size: int) -> None:
    """Write the cells and the player, and judge whether the game is over."""
    _write_cells(position, state, size)
    fields = state[size * size :]
    fields[PLAYER] = position.side
    fields[REPEATS] = _repeats(position, fields, size)
    fields[ANY_REPEAT] |= fields[REPEATS] > 0
    if not can_move(position):
        fields[STATUS] = CHECKMATE if checkers(position) else STALEMATE
    elif is_dead(position):
        fields[STATUS] = DEAD_MATERIAL
    elif fields[CLOCK] >= LAST_CLOCK:
        fields[STATUS] = FIFTY_MOVES
    else:
        fields[STATUS] = REPETITION if fields[REPEATS] >= 2 else OPEN


@inner_kernel
def _write_cells(position: Position, state: Array, size: int) -> None:
    """A pawn is marked only if it can really be taken, as only then is the position another."""
    for cell in range(size * size):
        state[cell] = EMPTY
    white = position.own if position.side == WHITE else position.other
    skipping = -1
    if en_passant_takers(position):
        skipping = first(position.en_passant) - ahead(position.side)
    pieces = position.own | position.other
    while pieces:
        square = first(pieces)
        pieces = without_first(pieces)
        piece = piece_on(position, square)
        if position.castling & bit(square):
            piece = CASTLING_ROOK
        elif square == skipping:
            piece = SKIPPING_PAWN
        state[seen_cell(square, WHITE, size)] = piece if white & bit(square) else -piece


@inner_kernel
def _in_trail(square: int, fields: Array, size: int) -> int:
    """Return a square as the trail has it, or the other way round."""
    return (square & ~7) + size - 1 - (square & 7) if fields[MIRRORED] else square


@inner_kernel
def _repeats(position: Position, fields: Array, size: int) -> int:
    """Take back the moves of the trail, and count how often the same position stood before."""
    earlier = position
    repeats = 0
    for end in range(TRAIL + 2 * fields[TRAIL_LENGTH], TRAIL, -2):
        source = _in_trail(fields[end - 2], fields, size)
        target = _in_trail(fields[end - 1], fields, size)
        earlier = _taken_back(earlier, bit(source) | bit(target))
        repeats += earlier == position
    return repeats


@inner_kernel
def _taken_back(position: Position, ends: int) -> Position:
    """Undo a move between two squares that took nothing, and changed no right."""
    own, other, pawns, knights, diagonal, straight, kings, castling, _, side, area = position
    knights ^= ends if knights & ends else 0
    diagonal ^= ends if diagonal & ends else 0
    straight ^= ends if straight & ends else 0
    kings ^= ends if kings & ends else 0
    return Position(
        other ^ ends, own, pawns, knights, diagonal, straight, kings, castling, 0, 1 - side, area
    )
