"""The files of gomoku programs: Piskvork's records, Gomocup's openings, and SGF."""

import re
from collections.abc import Iterator

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.display import FileFormat, LineFormat, Transcript
from azero.games.records.sgf import Sgf

_HEADER = re.compile(r"^[ \t]*Piskvork[yi]? +(\d{1,9}) *x *(\d{1,9})", re.IGNORECASE | re.MULTILINE)
_STONE = re.compile(r"(\d{1,9})[,;\s]+(\d{1,9})(?:[,;\s]+-?\d+)?")
_END = re.compile(r"-1|[012]")
"""The line after the engines' names, which says who failed."""


class Psq(FileFormat):
    """A header, then `x,y,milliseconds` for each move, from 1 at the top left, then the engines."""

    description = "Piskvork's .psq"

    def recognises(self, text: str) -> bool:
        return _HEADER.search(text) is not None

    def read(self, text: str) -> Iterator[Transcript]:
        lines = [line.strip(' \t,;"') for line in text.split("\n")]
        headers = {at: match for at, line in enumerate(lines) if (match := _HEADER.match(line))}
        for (start, header), end in zip(headers.items(), [*headers, len(lines)][1:], strict=True):
            place = f"line {start + 1}"
            try:
                board = Board(int(header[1]), int(header[2]), 5)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            moves = " ".join(self._moves(lines[start + 1 : end], start + 2, board))
            yield Transcript(moves, place, board=board, any_k=True)

    def _moves(self, lines: list[str], first_number: int, board: Board) -> Iterator[str]:
        trailer = ""
        for number, line in enumerate(lines, first_number):
            stone = _STONE.fullmatch(line)
            if _END.fullmatch(line):
                return
            if not stone and not trailer and re.match(r"\d+,", line):
                raise InputError(f"line {number}: '{clip(line, 20)}' is no move. Write x,y,time.")
            if not stone:
                trailer = trailer or line
                continue
            if trailer:
                raise InputError(f"line {number}: '{clip(trailer, 20)}', before it, is no move.")
            x, y = int(stone[1]), int(stone[2])
            if not (1 <= x <= board.width and 1 <= y <= board.height):
                raise InputError(f"line {number}: {x},{y} is not on the board {board}.")
            yield board.cell_name((y - 1) * board.width + x - 1)


class Offsets(LineFormat):
    """`x,y` for each move, counted from the centre to the right and downwards."""

    description = "Gomocup's openings, as offsets from the centre: 0,0, -1,0, 1,2"

    def recognises(self, line: str, board: Board) -> bool:
        """Points that crowd the centre when counted from the corner may be meant that way."""
        points = _points(line)
        if points is None:
            return False
        return bool((points < 0).any() or abs(points).sum() < abs(points - _centre(board)).sum())

    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        offsets = _points(line)
        if offsets is None:
            return None
        if not expected:
            raise InputError(
                "these points may count from a corner, but Gomocup's openings count from the "
                "centre. Write the moves by name, with a1 at the bottom left."
            )
        names = []
        for (right, down), (x, y) in zip(offsets, offsets + _centre(board), strict=True):
            if not (0 <= x < board.width and 0 <= y < board.height):
                raise InputError(
                    f"the offset {right},{down} is not on the board {board}. Name the file's "
                    "board, as in board=20x20k5"
                )
            names.append(board.cell_name(y * board.width + x))
        return Transcript(" ".join(names))


def _points(line: str) -> Array | None:
    unbracketed = re.sub(r"\(([^(),]+,[^(),]+)\)", r" \1 ", line)
    numbers = re.findall(r"[^\s,;|]+", unbracketed)
    all_small = all(re.fullmatch(r"[+-]?\d{1,2}", number) for number in numbers)
    if not numbers or len(numbers) % 2 or not all_small:
        return None
    return np.array([int(number) for number in numbers]).reshape(-1, 2)


def _centre(board: Board) -> Array:
    return np.array([board.width // 2, board.height // 2])


FILE_FORMATS = Psq(), Sgf(number=4, usual_board=Board(15, 15, 5), cell_name=Board.cell_name)
LINE_FORMATS = (Offsets(),)
