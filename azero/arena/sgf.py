"""Games of five in a row in the Smart Game Format, which gomoku programs read."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from azero.games.game import Game

_RESULTS = {1: "B+", 0: "0", -1: "W+"}


def has_sgf(game: Game) -> bool:
    """Tell whether the game is gomoku. SGF has no way to name another line length."""
    return game.speaks_gomocup and game.board.k == 5


def game_tree(game: Game, moves: Sequence[int], black: str, white: str, result: int) -> str:
    """Return one game as a line. A point is its column and row, with `aa` at the top left."""
    width, height = game.board.width, game.board.height
    size = width if width == height else f"{width}:{height}"
    nodes = "".join(
        f";{'BW'[ply % 2]}[{ascii_lowercase[cell % width]}{ascii_lowercase[cell // width]}]"
        for ply, cell in enumerate(moves)
    )
    players = f"PB[{_escape(black)}]PW[{_escape(white)}]"
    return f"(;FF[4]GM[4]SZ[{size}]CA[UTF-8]{players}RE[{_RESULTS[result]}]{nodes})\n"


def _escape(text: str) -> str:
    readable = text.encode(errors="replace").decode()  # a path may hold bytes that are no UTF-8
    return re.sub(r"([\\\]])", r"\\\1", readable)
