"""Read a move in standard or long algebraic notation, on any of the boards."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_MOVE = re.compile(
    r"(?P<piece>[PNBRQK])?(?P<file>[a-h])?(?P<rank>[1-8])?[-x:]?(?P<target>[a-h][1-8])"
    r"(?:[=/(]?(?P<promotion>[NBRQnbrq])\)?)?(?:e\.?p\.?)?"
)
_CASTLING = {"OO": "g", "OOO": "c"}
"""The file that the king goes to."""
_FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2)


class Move(NamedTuple):
    """A legal move, with its name in UCI and the capital of its piece."""

    name: str
    piece: str


def moves_called(text: str, moves: Iterable[Move]) -> list[str]:
    """Return the names of all moves that fit. A piece may be a small letter, unless it is b."""
    text = text.translate(_FIGURINES).rstrip("+#!?")
    if file := _CASTLING.get(text.upper().replace("0", "O").replace("-", "")):
        return [name for name, piece in moves if piece == "K" and name[0:3:2] == "e" + file]
    said = _MOVE.fullmatch(text) or _MOVE.fullmatch(text.capitalize())
    if said is None:
        return []
    has_source = said["file"] and said["rank"]
    return [
        name
        for name, piece in moves
        if piece == (said["piece"] or (piece if has_source else "P"))
        and name[0] == (said["file"] or (name[2] if piece == "P" else name[0]))
        and name[1] == (said["rank"] or name[1])
        and name[2:4] == said["target"]
        and name[4:] == (said["promotion"] or name[4:]).lower()
    ]
