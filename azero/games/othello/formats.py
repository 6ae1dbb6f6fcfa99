"""The files of Othello programs: PGN and SGF. An `.obf` line is a board like any game's."""

import re
from collections.abc import Iterator

import numpy as np

from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.display import FileFormat, Transcript
from azero.games.records.reader import is_chess
from azero.games.records.sgf import Sgf

_TAG = r'\[\s*(?P<tag>\w+)\s+"(?P<value>(?:[^"\\\n]|\\.){0,1000})"\s*\]'
_TOKEN = re.compile(
    rf"""{_TAG}
    | \{{[^{{}}]*\}} | ;.* | ^[%\#].* | \$\d+ | \d+\.+ | [!?,]+  # comments, marks and move numbers
    | (?P<end>\*|\d{{1,3}}(?:/2)?-\d{{1,3}}(?:/2)?)
    | (?P<bracket>[()])
    | (?P<move>[^\s(){{}};!?,]+|\S)""",
    re.VERBOSE | re.MULTILINE,
)


class Pgn(FileFormat):
    """Tags in brackets, then numbered moves. Comments and variations are passed over."""

    description = "Othello PGN"

    def recognises(self, text: str) -> bool:
        is_pgn = re.search(rf"(?m)^[ \t]*(?:{_TAG}|1\. *[a-hA-H][1-8])", text) is not None
        return is_pgn and not is_chess(text)

    def read(self, text: str) -> Iterator[Transcript]:
        for number, (tags, moves) in enumerate(_games(text), 1):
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


def _games(text: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Yield each game's tags and its main line."""
    tags: dict[str, str] = {}
    moves: list[str] = []
    depth, ended = 0, False
    for token in _TOKEN.finditer(text):
        if token["bracket"]:
            depth += 1 if token["bracket"] == "(" else -1
        if depth:
            continue
        next_tags = token["tag"] and (moves or ended or token["tag"] in tags)
        if next_tags or (token["move"] and ended):
            yield tags, moves
            tags = {}
            moves = []
            ended = False
        if token["tag"]:
            tags[token["tag"]] = token["value"].replace('\\"', '"')
        elif token["move"]:
            moves.append(token["move"])
        elif token["end"]:
            tags.setdefault("Result", token["end"])
            ended = True
    if depth:
        raise InputError("its brackets do not pair up. Close each variation.")
    yield tags, moves


def _result(text: str) -> int | None:
    """Read `33-31`, `0-1` or `1/2-1/2`."""
    match = re.fullmatch(r"(\d{1,3})(?:/2)?-(\d{1,3})(?:/2)?", text.replace(" ", ""))
    return int(np.sign(int(match[1]) - int(match[2]))) if match else None


FILE_FORMATS = Sgf(2, Board(8, 8), Board.cell_name_from_top, has_passes=True), Pgn()
