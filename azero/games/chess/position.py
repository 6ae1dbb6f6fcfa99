"""A position as bitboards: who attacks what, and what a move changes."""

from typing import NamedTuple

import numpy as np

from azero.base.jit import bare_kernel, inner_kernel
from azero.games.chess.bitboards import (
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    LIGHT_SQUARES,
    PAWN_ATTACKS,
    Bits,
    bishop_attacks,
    bit,
    count,
    first,
    rook_attacks,
    without_first,
)

EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)
LETTERS = ".pnbrqk"
WORTH = np.array([0, 1, 3, 3, 5, 9, 100])
"""In pawns, by piece. The king's only keeps it from taking a guarded piece in an exchange."""
WHITE, BLACK = 0, 1


class Position(NamedTuple):
    """`own` are the pieces of the `side` that moves."""

    own: Bits
    other: Bits
    pawns: Bits
    knights: Bits
    diagonal: Bits
    """Bishops and queens."""
    straight: Bits
    """Rooks and queens."""
    kings: Bits
    castling: Bits
    """The rooks that may still castle."""
    en_passant: Bits
    """The square that a pawn has just skipped."""
    side: int
    area: Bits
    """The squares of the board."""


@inner_kernel
def new_move(source: int, target: int, promotion: int) -> int:
    return source | target << 6 | promotion << 12


@inner_kernel
def move_parts(move: int) -> tuple[int, int, int]:
    """Undo `new_move`."""
    return move & 63, move >> 6 & 63, move >> 12


@inner_kernel
def ahead(side: int) -> int:
    """Return what a pawn's step adds to its square."""
    return -8 if side == WHITE else 8


@inner_kernel
def pieces_of_kind(position: Position, piece: int) -> Bits:
    """Return those of both sides."""
    if piece == PAWN:
        return position.pawns
    if piece == KNIGHT:
        return position.knights
    if piece == BISHOP:
        return position.diagonal & ~position.straight
    if piece == ROOK:
        return position.straight & ~position.diagonal
    if piece == QUEEN:
        return position.diagonal & position.straight
    return position.kings


@inner_kernel
def piece_on(position: Position, square: int) -> int:
    place = bit(square)
    if position.pawns & place:
        return PAWN
    if position.knights & place:
        return KNIGHT
    if position.diagonal & place:
        return QUEEN if position.straight & place else BISHOP
    if position.straight & place:
        return ROOK
    return KING if position.kings & place else EMPTY


@bare_kernel
def attacks_of(piece: int, side: int, square: int, occupied: Bits) -> Bits:
    """Return the squares that a piece attacks, which may lie beyond a small board."""
    if piece == PAWN:
        return PAWN_ATTACKS[side, square]
    if piece == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if piece == KING:
        return KING_ATTACKS[square]
    attacks = 0
    if piece != ROOK:
        attacks |= bishop_attacks(square, occupied)
    if piece != BISHOP:
        attacks |= rook_attacks(square, occupied)
    return attacks


@bare_kernel
def attackers(position: Position, square: int, occupied: Bits) -> Bits:
    """Return the pieces of both sides that attack a square, if only `occupied` ones are left."""
    side = position.side
    pieces = PAWN_ATTACKS[side, square] & position.pawns & position.other
    pieces |= PAWN_ATTACKS[1 - side, square] & position.pawns & position.own
    pieces |= KNIGHT_ATTACKS[square] & position.knights
    pieces |= KING_ATTACKS[square] & position.kings
    pieces |= bishop_attacks(square, occupied) & position.diagonal
    pieces |= rook_attacks(square, occupied) & position.straight
    return pieces & occupied


@inner_kernel
def checkers(position: Position) -> Bits:
    """Return the pieces that give check to the mover."""
    king = first(position.kings & position.own)
    return attackers(position, king, position.own | position.other) & position.other


@inner_kernel
def passed(position: Position) -> Position:
    """Return the same board with the other side to move."""
    own, other, pawns, knights, diagonal, straight, kings, castling, _, side, area = position
    return Position(
        other, own, pawns, knights, diagonal, straight, kings, castling, 0, 1 - side, area
    )


@bare_kernel
def play(position: Position, move: int) -> Position:
    """Return the position after a legal move."""
    own, other, pawns, knights, diagonal, straight, kings, castling, en_passant, side, area = (
        position
    )
    source, target, promotion = move_parts(move)
    piece = piece_on(position, source)
    arrival = bit(target)
    vacated = bit(source) | arrival
    skipped = 0
    rook_arrival = 0
    if piece == PAWN and arrival & en_passant:
        vacated |= bit(target - ahead(side))
    elif piece == PAWN and abs(target - source) == 16:
        skipped = bit(target - ahead(side))
    elif piece == KING:
        if abs(target - source) == 2:
            vacated |= bit(source | 7 if target > source else source & ~7)
            rook_arrival = bit((source + target) // 2)
        castling &= other

    piece = promotion or piece
    kept = ~vacated
    return Position(
        other & kept,
        own & kept | arrival | rook_arrival,
        pawns & kept | (arrival if piece == PAWN else 0),
        knights & kept | (arrival if piece == KNIGHT else 0),
        diagonal & kept | (arrival if piece in (BISHOP, QUEEN) else 0),
        straight & kept | (arrival if piece in (ROOK, QUEEN) else 0) | rook_arrival,
        kings & kept | (arrival if piece == KING else 0),
        castling & kept,
        skipped,
        1 - side,
        area,
    )


@bare_kernel
def material(position: Position, pieces: Bits) -> int:
    """Return what some pieces are worth, without their king."""
    total = 0
    for piece in range(PAWN, KING):
        total += WORTH[piece] * count(pieces_of_kind(position, piece) & pieces)
    return total


@inner_kernel
def lead(position: Position) -> int:
    """Return the mover's lead in material."""
    return material(position, position.own) - material(position, position.other)


@inner_kernel
def is_dead(position: Position) -> bool:
    """Tell whether the pieces can never mate: one knight, or bishops of one colour."""
    if position.pawns | position.straight:
        return False
    bishops = position.diagonal
    if position.knights:
        return bishops == 0 and without_first(position.knights) == 0
    return bishops & LIGHT_SQUARES == 0 or bishops & ~LIGHT_SQUARES == 0
