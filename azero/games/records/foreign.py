"""Formats that azero does not read. Each is refused by its name, and not misread as another."""

import re

from azero.base.errors import InputError

_COMMENTS_AND_TAGS = re.compile(r"""\{[^{}]*\}|\[\s*\w+\s+"[^\n]*"\s*\]|(?m:^[%#;].*)""")
_CHESS_FIRST_MOVE = re.compile(r"(?<![\d.])1\.\s*(?!c4|d3)(?:[a-h][34]|N[acfh]3)\b")
"""Othello's players may open with c4 and d3 too."""
_CHESS_ONLY_MOVE = re.compile(r"[\s.](?:[KQRN][a-h1-8]?x?|[Ba-h]x|B)[a-h][1-8]\b|\bO-O\b")
_PGN = re.compile(r"""(?m)^[ \t]*(?:\[\s*\w+\s+"|1\. *[A-Za-h]+[1-8])""")
_FEN = re.compile(r"(?:[1-8KQRBNPkqrbnp]{1,8}/){7}[1-8KQRBNPkqrbnp]{1,8}\s+[wb]\b")
_GGF = re.compile(r"\(;\s*GM\[[A-Za-z]")
_BY_NAME = "Write the moves by their names instead, one position a line, without move numbers."


def is_chess(text: str) -> bool:
    """Tell whether a PGN file holds chess."""
    moves = _COMMENTS_AND_TAGS.sub(" ", text)
    return bool(
        _CHESS_FIRST_MOVE.search(moves) or _CHESS_ONLY_MOVE.search(moves) or _FEN.search(text)
    )


def refuse_foreign_file(text: str) -> None:
    """Refuse game records that no format of the game at hand has recognised."""
    if _GGF.search(text):
        raise InputError(f"it is GGF, which azero does not read. {_BY_NAME}")
    if _PGN.search(text) and is_chess(text):
        raise InputError(f"it is a PGN of chess, and azero reads PGN only for Othello. {_BY_NAME}")
    refuse_foreign_line(text)


def refuse_foreign_line(text: str) -> None:
    """Refuse a position in another program's form."""
    if _FEN.search(text):
        raise InputError(f"it is a FEN or EPD of chess, which azero does not read. {_BY_NAME}")
