"""The network's input. The board is seen from the mover's side, and the mover's planes come first.

The plain planes are 6 + 6 for the pieces, ones, the rooks that may castle with the square for en
passant, the clock of the fifty moves, and whether the position has stood before.

The features follow. Each side has the squares that each kind of its pieces attacks, the number of
its attackers, and what it wins by an exchange on each square. Then come the pinned pieces, and the
squares from which a knight, a bishop and a rook would check the opponent. The last four are
constant: the lead in material, all the material, check, and the mover's best exchange.
"""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel, kernel
from azero.games.chess.bitboards import Bits, first, without_first
from azero.games.chess.moves import pinned_pieces
from azero.games.chess.position import (
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    Position,
    attacks_of,
    checkers,
    lead,
    material,
    passed,
    pieces_of_kind,
)
from azero.games.chess.states import CLOCK, REPEATS, position_of, seen_cell
from azero.games.chess.tactics import exchange

_OWN, _OTHER, _ONES, _RIGHTS, _CLOCK, _REPEATED, PLAIN_PLANES = 0, 6, 12, 13, 14, 15, 16
_OWN_ATTACKS, _OTHER_ATTACKS, _PINNED, _CHECKS = 16, 24, 32, 33
_LEAD, _MATERIAL, _IN_CHECK, _BEST_EXCHANGE, ALL_PLANES = range(36, 41)
_ATTACKERS, _EXCHANGE = 6, 7
"""Within a side's attacks."""
_WIDEST_LEAD = 16


@kernel
def encode(states: Array, size: int, features: bool) -> Array:
    """Return float32[B, cells, planes]."""
    cells = size * size
    planes = np.zeros((len(states), cells, ALL_PLANES if features else PLAIN_PLANES), np.float32)
    for row in range(len(states)):
        position = position_of(states[row], size)
        _add_plain(planes[row], position, states[row, cells:], size)
        if features:
            _add_features(planes[row], position, size)
    return planes


@bare_kernel
def _add_plain(planes: Array, position: Position, fields: Array, size: int) -> None:
    side = position.side
    for piece in range(PAWN, KING + 1):
        pieces = pieces_of_kind(position, piece)
        _mark(planes[:, _OWN + piece - PAWN], pieces & position.own, side, size)
        _mark(planes[:, _OTHER + piece - PAWN], pieces & position.other, side, size)
    _mark(planes[:, _RIGHTS], position.castling | position.en_passant, side, size)
    for cell in range(len(planes)):
        planes[cell, _ONES] = 1
        planes[cell, _CLOCK] = fields[CLOCK] / 64
        planes[cell, _REPEATED] = fields[REPEATS] > 0


@bare_kernel
def _add_features(planes: Array, position: Position, size: int) -> None:
    side = position.side
    occupied = position.own | position.other
    waiting = passed(position)
    best = _add_attacks(planes[:, _OWN_ATTACKS:], position, side, size)
    _add_attacks(planes[:, _OTHER_ATTACKS:], waiting, side, size)
    _mark(planes[:, _PINNED], pinned_pieces(position) | pinned_pieces(waiting), side, size)
    king = first(position.kings & position.other)
    for piece in range(KNIGHT, QUEEN):
        checks = attacks_of(piece, side, king, occupied) & position.area
        _mark(planes[:, _CHECKS + piece - KNIGHT], checks, side, size)
    its_lead = min(max(lead(position), -_WIDEST_LEAD), _WIDEST_LEAD)
    total = material(position, occupied)
    in_check = checkers(position) != 0
    for cell in range(len(planes)):
        planes[cell, _LEAD] = its_lead / 8
        planes[cell, _MATERIAL] = total / 64
        planes[cell, _IN_CHECK] = in_check
        planes[cell, _BEST_EXCHANGE] = best / 8


@bare_kernel
def _add_attacks(planes: Array, position: Position, viewer: int, size: int) -> int:
    """Write the mover's attacks into the first eight planes. Return its best exchange."""
    occupied = position.own | position.other
    attacked = 0
    for piece in range(PAWN, KING + 1):
        pieces = pieces_of_kind(position, piece) & position.own
        while pieces:
            attacks = attacks_of(piece, position.side, first(pieces), occupied) & position.area
            pieces = without_first(pieces)
            attacked |= attacks
            while attacks:
                cell = seen_cell(first(attacks), viewer, size)
                attacks = without_first(attacks)
                planes[cell, piece - PAWN] = 1
                planes[cell, _ATTACKERS] += 0.25
    best = 0
    victims = attacked & position.other & ~position.kings
    while victims:
        square = first(victims)
        victims = without_first(victims)
        gain = exchange(position, square)
        planes[seen_cell(square, viewer, size), _EXCHANGE] = gain / 4
        best = max(best, gain)
    return best


@inner_kernel
def _mark(plane: Array, squares: Bits, viewer: int, size: int) -> None:
    while squares:
        plane[seen_cell(first(squares), viewer, size)] = 1
        squares = without_first(squares)
