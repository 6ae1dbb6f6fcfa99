"""Mates in one with their parries, and what an exchange on a square wins."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inner_kernel
from azero.games.chess.bitboards import bit, first, without_first
from azero.games.chess.moves import can_move, legal_moves
from azero.games.chess.position import (
    KING,
    PAWN,
    WORTH,
    Position,
    attackers,
    checkers,
    passed,
    piece_on,
    pieces_of_kind,
    play,
)


@bare_kernel
def forced_moves(
    position: Position, moves: Array, room: Array, may_draw: bool
) -> tuple[int, float]:
    """Fill `moves` with the mates, else the parries of a threatened mate, else all legal moves.

    Return their count, and the mover's sure result or NaN. If a move `may_draw` by rule before
    the mate comes, none is ruled out for allowing one.
    """
    total = legal_moves(position, moves)
    mates = _keep_mates(position, moves[:total])
    if mates:
        return mates, 1.0
    if may_draw or not (checkers(position) or _can_mate(passed(position), room)):
        return total, np.nan
    parries = 0
    for move in moves[:total]:
        if not _can_mate(play(position, move), room):
            moves[parries] = move
            parries += 1
    return (parries, np.nan) if parries else (total, -1.0)


@bare_kernel
def _keep_mates(position: Position, moves: Array) -> int:
    """Bring the mating moves to the front, and count them."""
    mates = 0
    for move in moves:
        after = play(position, move)
        if checkers(after) and not can_move(after):
            moves[mates] = move
            mates += 1
    return mates


@inner_kernel
def _can_mate(position: Position, room: Array) -> bool:
    return _keep_mates(position, room[: legal_moves(position, room)]) > 0


@bare_kernel
def exchange(position: Position, square: int) -> int:
    """Return what the mover wins by taking on a square, if both sides then take in turn.

    Each takes with its cheapest piece, and may stop. Pins are left out of account.
    """
    occupied = position.own | position.other
    victim = piece_on(position, square)
    balance = 0
    least = 0
    most = WORTH[KING]
    movers_turn = True
    while least < most:
        side = position.own if movers_turn else position.other
        takers = attackers(position, square, occupied) & side
        if not takers:
            break
        piece = PAWN
        while not takers & pieces_of_kind(position, piece):
            piece += 1
        occupied ^= bit(first(takers & pieces_of_kind(position, piece)))
        if movers_turn:
            balance += WORTH[victim]
            most = min(most, balance)
        else:
            balance -= WORTH[victim]
            least = max(least, balance)
        victim = piece
        movers_turn = not movers_turn
    return min(least, most) if movers_turn else max(least, most)


@bare_kernel
def best_exchange(position: Position) -> int:
    """Return the most that the mover wins by an exchange on any square."""
    best = 0
    victims = position.other & ~position.kings
    while victims:
        best = max(best, exchange(position, first(victims)))
        victims = without_first(victims)
    return best
