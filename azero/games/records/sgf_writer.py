"""Write a game as SGF."""

import re
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.records.sgf import sgf_of

_RESULTS = {1: "B+", 0: "0", -1: "W+"}


def game_tree(
    game: Game,
    moves: Sequence[int],
    names: Sequence[str],
    result: int | None,
    margin: str = "",
    set_up: Array | None = None,
) -> str:
    """Return one game as a line. `margin` is what it was won by: points, or R for resignation."""
    kind, board = sgf_of(game), game.board
    assert kind
    size = board.width if board.width == board.height else f"{board.width}:{board.height}"
    black, white = map(_escape, names)
    root = f"FF[4]GM[{kind.number}]SZ[{size}]CA[UTF-8]PB[{black}]PW[{white}]"
    root += kind.rule_properties(game)
    if result is not None:
        root += f"RE[{_RESULTS[result]}{_escape(margin) if result else ''}]"
    first = 0
    if set_up is not None:
        first = game.to_move(set_up)
        for stone, key in ((1, "AB"), (2, "AW")):
            cells = np.flatnonzero(game.stones(set_up) == stone).tolist()
            root += key * bool(cells) + "".join(f"[{kind.point(cell, board)}]" for cell in cells)
        root += f"PL[{'BW'[first]}]"
    nodes = [
        f";{'BW'[ply % 2]}[{kind.point(move, board)}]" for ply, move in enumerate(moves, first)
    ]
    return f"(;{root}{''.join(nodes)})\n"


def _escape(text: str) -> str:
    readable = text.encode(errors="replace").decode()  # a path may hold bytes that are no UTF-8
    return re.sub(r"([\\\]])", r"\\\1", readable)
