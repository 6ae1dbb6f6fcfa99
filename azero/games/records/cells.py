"""A position as its cells in reading order: a row of `x,o,b`, or a line of an `.obf` file."""

import re

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.abilities import OwnNotation
from azero.games.board import Board
from azero.games.display import Transcript
from azero.games.game import Game
from azero.games.random_start import RandomStart
from azero.games.records.instances import write_instance

DESCRIPTION_OF_CELLS = (
    "a board's cells and the side to move, as in .obf: xx-oo---- X, or x,x,b,o,o,b,b,b,b"
)
WRITTEN = re.compile("[-XO]+ [XO]")
"""What `write_board` returns."""
_FEWEST_CELLS = 9
_STONES = {"x": 1, "*": 1, "o": 2, "-": 0, ".": 0, "_": 0, "b": 0}
_SIDES = {"x": 0, "*": 0, "black": 0, "o": 1, "white": 1}
_CELLS = re.compile(r"(?:[xo*b._-]+(?:[\s,;|/]+|$))+")
_SCORE = re.compile(r"([^\s,;:]{1,40})\s*:\s*([+-]?\d+(?:\.\d+)?)")
_SIDE = re.compile(r"(black|white)\b")
_LABELS = re.compile(r"(?:positive|negative|true|false|win|loss|draw|[+-]?\d+)?")
"""What data sets put after the cells."""


def read_cells(line: str) -> Transcript | None:
    """Return all the marks that a line starts with as `stones`, or None if it is no board.

    Its last mark is the side to move if it stands apart from marks that are joined.
    """
    match = _CELLS.match(line.lower())
    groups = re.findall(r"[^\s,;|/]+", match[0]) if match else []
    if match is None or len("".join(groups)) < _FEWEST_CELLS:
        return None
    rest = line.lower()[match.end() :]
    to_move = None
    if len(groups[0]) > 1 and groups[-1] in _SIDES:
        to_move = _SIDES[groups.pop()]
    elif side := _SIDE.match(rest):
        to_move = _SIDES[side[0]]
        rest = rest[side.end() :]
    scores = {name: float(score) for name, score in _SCORE.findall(rest)}
    rest = _SCORE.sub("", rest).partition("%")[0].strip(" \t,;|")
    if not _LABELS.fullmatch(rest):
        raise InputError(
            f"cannot read '{clip(rest, 20)}' after the cells. "
            "Write X or O for the side to move, and then any moves as MOVE:SCORE."
        )
    stones = np.array([_STONES[mark] for mark in "".join(groups)], np.int8)
    return Transcript(stones=stones, to_move=to_move, scores=scores)


def read_board(line: str, board: Board) -> Transcript | None:
    """Like `read_cells`, where one X or O beyond the board's cells is the side to move."""
    cells = read_cells(line)
    if cells is None or cells.stones is None:
        return None
    if cells.to_move is None and len(cells.stones) == board.cells + 1 and cells.stones[-1]:
        side = int(cells.stones[-1]) - 1
        return Transcript(stones=cells.stones[:-1], to_move=side, scores=cells.scores)
    return cells


def write_board(game: Game, state: Array) -> str:
    """Spell a state so that `read_board` reads it back, or else the game itself."""
    if isinstance(game, OwnNotation):
        return game.write_set_up(state)
    if isinstance(game, RandomStart):
        return write_instance(game, state)
    cells = "".join("-XO"[stone] for stone in game.stones(state).ravel().tolist())
    return f"{cells} {'XO'[game.to_move(state)]}"
