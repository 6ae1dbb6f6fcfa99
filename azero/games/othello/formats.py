"""The files of Othello programs: PGN and SGF. An `.obf` line is a board like any game's."""

import re
from collections.abc import Iterator

import numpy as np

from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.display import FileFormat, Transcript
from azero.games.records.pgn import TAG, pgn_games
from azero.games.records.reader import is_chess
from azero.games.records.sgf import Sgf

_RESULT = r"\d{1,3}(?:/2)?-\d{1,3}(?:/2)?"


class Pgn(FileFormat):
    """Each game's main line. Comments and variations are passed over."""

    description = "Othello PGN"

    def recognises(self, text: str) -> bool:
        is_pgn = re.search(rf"(?m)^[ \t]*(?:{TAG}|1\. *[a-hA-H][1-8])", text) is not None
        return is_pgn and not is_chess(text)

    def read(self, text: str) -> Iterator[Transcript]:
        for number, (tags, moves) in enumerate(pgn_games(text, _RESULT), 1):
            if "FEN" in tags:
                raise InputError(f"game {number}: azero reads no FEN tag. Use an .obf line.")
            yield Transcript(
                " ".join(moves),
                f"game {number}",
                board=Board(8, 8),
                result=_result(tags.get("Result", "")),
                first=tags.get("Black"),
                second=tags.get("White"),
            )


def _result(text: str) -> int | None:
    """Read `33-31`, `0-1` or `1/2-1/2`."""
    match = re.fullmatch(r"(\d{1,3})(?:/2)?-(\d{1,3})(?:/2)?", text.replace(" ", ""))
    return int(np.sign(int(match[1]) - int(match[2]))) if match else None


FILE_FORMATS = Sgf(2, Board(8, 8), Board.cell_name_from_top, has_passes=True), Pgn()
