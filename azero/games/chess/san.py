"""Read a move in standard or long algebraic notation, on any of the boards."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MOVE = re.compile(
    r"(?P<piece>[PNBRQK])?(?P<file>[a-h])?(?P<rank>[1-8])?[-x:_]?(?P<target>[a-h][1-8])"
    r"(?:[=/(]?(?P<promotion>[NBRQnbrq])\)?)?(?:e\.?p\.?)?"
)
_CASTLING = {"OO": "g", "OOO": "c"}
"""The file that the king goes to."""
_FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2)


class Move(NamedTuple):
    """A legal move, with its name in UCI and the capital of its piece."""

    name: str
    piece: str


def moves_called(text: str, moves: Sequence[Move]) -> list[str]:
    """Return the names of all moves that fit. Capitals count only where they tell two apart."""
    text = text.translate(_FIGURINES).rstrip("+#!?")
    if file := _CASTLING.get(text.upper().replace("0", "O").replace("-", "")):
        return [name for name, piece in moves if piece == "K" and name[0] + name[2] == "e" + file]
    for spelling in (text, text.lower(), text.capitalize()):
        said = _MOVE.fullmatch(spelling)
        if names := [move.name for move in moves if said and _fits(move, said)]:
            return names
    return []


def _fits(move: Move, said: re.Match[str]) -> bool:
    """Without a piece it means a pawn, unless it names both squares."""
    file, rank, target, promotion = move.name[0], move.name[1], move.name[2:4], move.name[4:]
    if said["piece"] or not (said["file"] and said["rank"]):
        if move.piece != (said["piece"] or "P"):
            return False
        if move.piece == "P" and file != (said["file"] or target[0]):
            return False
    has_source = said["file"] in (None, file) and said["rank"] in (None, rank)
    has_promotion = (said["promotion"] or promotion).lower() == promotion
    return has_source and has_promotion and said["target"] == target
