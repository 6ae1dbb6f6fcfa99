"""Let python-chess run timed games of `azero engine` against Stockfish: `GAMES SECONDS INCREMENT`.

azero ponders in half of them. It prints, as JSON, the faults and the least time that was left.
"""

import json
import logging
import sys
import time
from typing import Any

import chess
import chess.engine

_START_SECONDS = 300


class _Complaints(logging.Handler):
    """python-chess logs the lines that it cannot read."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._faults = faults

    def emit(self, record: logging.LogRecord) -> None:
        self._faults.append(record.getMessage())


def timed_game(ours: Any, theirs: Any, number: int, seconds: float, increment: float) -> float:
    """Return the least that azero's clock showed. An illegal move raises an error."""
    board = chess.Board()
    colour = number % 2 == 0
    clocks = {chess.WHITE: seconds, chess.BLACK: seconds}
    least = seconds
    while not board.is_game_over():  # nobody claims a draw
        limit = chess.engine.Limit(
            white_clock=clocks[chess.WHITE],
            black_clock=clocks[chess.BLACK],
            white_inc=increment,
            black_inc=increment,
        )
        if board.turn == colour:
            began = time.monotonic()
            ponder = number % 4 < 2
            answer = ours.play(board, limit, game=number, ponder=ponder, info=chess.engine.INFO_ALL)
            clocks[colour] -= time.monotonic() - began
            least = min(least, clocks[colour])
            clocks[colour] += increment
        else:
            answer = theirs.play(board, chess.engine.Limit(depth=10), game=number)
        if answer.move not in board.legal_moves:
            raise chess.engine.EngineError(f"{answer.move} is illegal in {board.fen()}")
        board.push(answer.move)
    return least


def main(games: str, seconds: str, increment: str) -> None:
    faults: list[str] = []
    logging.getLogger("chess.engine").addHandler(_Complaints(faults))
    start = chess.engine.SimpleEngine.popen_uci
    with (
        start(["azero", "engine", "protocol=uci"], timeout=_START_SECONDS) as ours,
        start("stockfish") as theirs,
    ):
        theirs.configure({"Skill Level": 3})
        ours.ping()
        clock = float(seconds), float(increment)
        left = [timed_game(ours, theirs, number, *clock) for number in range(int(games))]
    faults += [f"game {number} was lost on time" for number, least in enumerate(left) if least < 0]
    print(json.dumps({"games": len(left), "faults": faults, "least_seconds": min(left)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
