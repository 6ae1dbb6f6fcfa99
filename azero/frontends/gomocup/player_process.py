"""Get the engine's moves from a process of its own, and stand in when that is late.

Importing and compiling take seconds and hold the interpreter's lock for long stretches, so a
thread would not keep the protocol on time.
"""

import importlib
import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import Any

from azero.base.errors import InputError, clip
from azero.base.machine import START_SECONDS
from azero.frontends.gomocup.clock import Plan
from azero.frontends.gomocup.grid import Grid
from azero.games.board import Board
from azero.workers.pool import Pool
from azero.workers.workers import Job

GOMOKU = 5
_FOREVER = 86_400.0


class PlayerProcess:
    """The protocol's view of the EnginePlayer in the other process."""

    def __init__(self, pool: Pool, install: Job[None], timed: bool) -> None:
        """`install` seats the player in the pool's only process. `timed` ones heed the clock."""
        self._pool, self._timed, self._start_seconds = pool, timed, _start_seconds()
        self._installed = pool.submit(install)
        self._board: Board | None = None
        self._k: Future[int] = Future()
        self._warm: Future[None] = self._installed

    @property
    def failed(self) -> bool:
        """Whether the player has turned out to be unusable."""
        return self._installed.done() and self._installed.exception() is not None

    def on_failure(self, react: Callable[[], object]) -> None:
        """Have `react` called, from any thread, if the player turns out to be unusable."""
        self._installed.add_done_callback(lambda _: self.failed and react())

    def require_player(self) -> None:
        """Wait until the settings and the checkpoint are read. Raise what was wrong with them."""
        self._installed.result()

    def prepare(self, board: Board) -> None:
        """Begin to get ready for `board`, and raise if it is already known to be unplayable."""
        until = time.monotonic() + self._start_seconds
        if board != self._board:
            k = self._ask("line_length", board)
            if max(board.width, board.height) < GOMOKU:  # only the player knows if it has a k
                self._await(k, math.inf)
            self._await(k, until)
            self._board, self._k = board, k
            if self._timed:
                self._warm = self._ask("warm_up", board)
        wait([self._warm], max(0, until - time.monotonic()))

    def move(self, grid: Grid, plan: Plan) -> tuple[int, bool]:
        """Return the cell to play, and whether it is the player's own choice."""
        stop, answer = plan if self._timed else (None, math.inf)
        spare = grid.quick_move(GOMOKU) if len(grid.stones) < grid.board.cells else None
        k = self._await(self._k, answer)
        if spare is None or (k and grid.is_won(k)):
            raise InputError("the game is over. Send RESTART or TAKEBACK.")
        if k is None:
            return spare, False
        thought = self._ask("move", replace(grid, board=replace(grid.board, k=k)), stop)
        spare = spare if k == GOMOKU else grid.quick_move(k)
        cell = self._await(thought, answer)
        thought.cancel()
        return (spare, False) if cell is None else (cell, True)

    def _ask(self, method: str, *arguments: object) -> Future[Any]:
        return self._pool.submit(partial(_call_player, method, *arguments))

    def _await(self, future: Future[int], until: float) -> int | None:
        """Return the answer, or None if it has not come by then."""
        if not wait([future], min(_FOREVER, max(0, until - time.monotonic()))).done:
            return None
        self.require_player()
        return future.result()


def _call_player(method: str, *arguments: object) -> Any:
    """Runs in the player's process, which alone imports its file."""
    player = importlib.import_module("azero.frontends.gomocup.player").EnginePlayer.installed
    return player and getattr(player, method)(*arguments)


def _start_seconds() -> float:
    text = os.environ.get(START_SECONDS) or "0"
    try:
        return min(_FOREVER, max(0.0, float(text)))
    except ValueError:
        raise InputError(f"{START_SECONDS}={clip(text)} should be a number of seconds.") from None
