"""Which of the shipped networks suits a game and a board."""

import math
from functools import cache

from azero.agents.specs import DEFAULT_SIMULATIONS, Spec
from azero.games.board import Board
from azero.net.checkpoint import Checkpoint
from azero.net.shipped import shipped


def shipped_for(label: str, board: Board | None = None) -> list[str]:
    """Name a game's shipped networks, with the best for `board` first, or else the smallest."""

    def distance(name: str) -> tuple[float, ...]:
        home = Board.parse(home_board(name))
        if board is None:
            return (home.cells,)
        unknown = str(board) not in _load(name).about.boards
        return unknown, abs((home.k or 0) - (board.k or 0)), abs(math.log(home.cells / board.cells))

    return sorted(
        (name for name in shipped() if _load(name).about.game.label == label), key=distance
    )


def home_board(name: str) -> str:
    """Return the board that a shipped network is named for. It may have learnt others too."""
    return _load(name).about.boards[0]


def strengths(name: str) -> list[Spec]:
    """Return a shipped network without search, with the usual one, and with a long one."""
    texts = {0: f"{name}:0", DEFAULT_SIMULATIONS: name, 800: f"{name}:800"}
    return [
        Spec(text, "checkpoint", number, _load(name), source=name) for number, text in texts.items()
    ]


@cache
def _load(name: str) -> Checkpoint:
    return Checkpoint.load(shipped()[name])
