"""The legal moves of a position."""

from typing import NamedTuple

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel
from azero.games.chess.bitboards import (
    BETWEEN,
    KING_ATTACKS,
    PAWN_ATTACKS,
    TOWARDS,
    Bits,
    as_bits,
    bishop_attacks,
    bit,
    first,
    rook_attacks,
    without_first,
)
from azero.games.chess.position import (
    BISHOP,
    EMPTY,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    WHITE,
    Position,
    ahead,
    attackers,
    attacks_of,
    checkers,
    new_move,
    piece_on,
)

MOST_MOVES = 512
"""Room for any position with 16 pieces a side. No game can reach one with over 218."""
_STANDARD = as_bits(range(64))
_LOS_ALAMOS = as_bits(8 * row + column for row in range(6) for column in range(6))


class _Limits(NamedTuple):
    """What the safety of the king asks of the other pieces."""

    king: int
    allowed: Bits
    """Where they may go. In check, they must take the checker or step in between."""
    pinned: Bits


@bare_kernel
def legal_moves(position: Position, moves: Array) -> int:
    """Fill `moves`, and count them."""
    limits = _limits(position)
    total = 0
    pieces = position.own
    while pieces:
        source = first(pieces)
        pieces = without_first(pieces)
        targets = _targets(position, source, limits)
        while targets:
            target = first(targets)
            targets = without_first(targets)
            if position.pawns & bit(source) and _is_last_row(position, target):
                for piece in range(QUEEN, KNIGHT - 1, -1):
                    if piece != BISHOP or position.area != _LOS_ALAMOS:
                        moves[total] = new_move(source, target, piece)
                        total += 1
            else:
                moves[total] = new_move(source, target, EMPTY)
                total += 1
    return total


@bare_kernel
def can_move(position: Position) -> bool:
    limits = _limits(position)
    pieces = position.own
    while pieces:
        if _targets(position, first(pieces), limits):
            return True
        pieces = without_first(pieces)
    return False


@bare_kernel
def en_passant_takers(position: Position) -> Bits:
    """Return the pawns that may take en passant. Two pawns leave a row, so each is tried out."""
    if not position.en_passant:
        return 0
    target = first(position.en_passant)
    king = first(position.kings & position.own)
    occupied = (position.own | position.other | bit(target)) ^ bit(target - ahead(position.side))
    pawns = PAWN_ATTACKS[1 - position.side, target] & position.pawns & position.own
    takers = 0
    while pawns:
        pawn = bit(first(pawns))
        pawns = without_first(pawns)
        if not attackers(position, king, occupied ^ pawn) & position.other:
            takers |= pawn
    return takers


@bare_kernel
def pinned_pieces(position: Position) -> Bits:
    """Return the mover's pieces that alone shield its king."""
    king = first(position.kings & position.own)
    pinners = bishop_attacks(king, position.other) & position.diagonal
    pinners |= rook_attacks(king, position.other) & position.straight
    pinners &= position.other
    pinned = 0
    while pinners:
        shields = BETWEEN[king, first(pinners)] & position.own
        pinners = without_first(pinners)
        if not without_first(shields):
            pinned |= shields
    return pinned


@inner_kernel
def _limits(position: Position) -> _Limits:
    king = first(position.kings & position.own)
    checking = checkers(position)
    allowed = position.area & ~position.own
    if without_first(checking):
        allowed = 0
    elif checking:
        allowed = checking | BETWEEN[king, first(checking)]
    return _Limits(king, allowed, pinned_pieces(position))


@bare_kernel
def _targets(position: Position, source: int, limits: _Limits) -> Bits:
    """Return where one of the mover's pieces may go."""
    piece = piece_on(position, source)
    if piece == KING:
        return _king_targets(position, source)
    allowed = limits.allowed
    if limits.pinned & bit(source):
        allowed &= TOWARDS[limits.king, source]
    attacks = attacks_of(piece, position.side, source, position.own | position.other)
    if piece != PAWN:
        return attacks & allowed
    targets = (attacks & position.other | _pushes(position, source)) & allowed
    if attacks & position.en_passant and en_passant_takers(position) & bit(source):
        targets |= position.en_passant
    return targets


@inner_kernel
def _pushes(position: Position, source: int) -> Bits:
    """Only the standard board has the double step."""
    empty = ~(position.own | position.other)
    step = ahead(position.side)
    pushes = bit(source + step) & empty
    home_row = 6 if position.side == WHITE else 1
    if pushes and source // 8 == home_row and position.area == _STANDARD:
        pushes |= bit(source + 2 * step) & empty
    return pushes


@inner_kernel
def _is_last_row(position: Position, square: int) -> bool:
    beyond = square + ahead(position.side)
    return not (0 <= beyond < 64 and position.area & bit(beyond))


@inner_kernel
def _king_targets(position: Position, king: int) -> Bits:
    """To castle is to go two squares towards a rook, which also holds on a mirrored board."""
    occupied = (position.own | position.other) ^ bit(king)
    steps = KING_ATTACKS[king] & position.area & ~position.own
    targets = 0
    while steps:
        target = first(steps)
        steps = without_first(steps)
        if not attackers(position, target, occupied) & position.other:
            targets |= bit(target)
    rooks = position.castling & position.own
    while rooks:
        rook = first(rooks)
        rooks = without_first(rooks)
        way = 1 if rook > king else -1
        if BETWEEN[king, rook] & occupied or not targets & bit(king + way) or checkers(position):
            continue
        if not attackers(position, king + 2 * way, occupied) & position.other:
            targets |= bit(king + 2 * way)
    return targets
