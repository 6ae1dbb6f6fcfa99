"""The engine's side of the Gomocup protocol. Its moves come from a process of their own.

Importing and compiling take seconds and hold the interpreter's lock for long stretches, so a
thread would not keep the protocol on time.

Clients allow little time for the first answers, so this file and all that it imports need only
the standard library.
"""

import importlib
import math
import os
import queue
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import Any

from azero.base.errors import AzeroError, InputError, clip
from azero.base.machine import START_SECONDS
from azero.base.text import read_lines
from azero.frontends.gomocup.client import OPPONENT, OWN, Clock, Grid, Plan
from azero.games.board import Board
from azero.workers.pool import Pool
from azero.workers.workers import Task

GOMOKU = 5
_FOREVER = 86_400.0


class PlayerProcess:
    """The protocol's view of the EnginePlayer in the other process."""

    def __init__(self, pool: Pool, install: Task[None], timed: bool) -> None:
        """`install` seats the player in the pool's only process. `timed` ones heed the clock."""
        self._pool = pool
        self._timed = timed
        self._start_seconds = _start_seconds()
        self._installed = pool.submit(install)
        self._board: Board | None = None
        self._k: Future[int] = Future()
        self._warm: Future[None] = self._installed

    @property
    def failed(self) -> bool:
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


def serve(player: PlayerProcess) -> None:
    """Answer the commands on stdin, until END, the end of input, or a player that cannot load."""
    lines: queue.Queue[str] = queue.Queue(maxsize=1000)
    threading.Thread(target=_read, args=(lines.put,), daemon=True).start()
    player.on_failure(lambda: lines.put("END"))
    engine = Engine(player, _say)
    try:
        while (line := lines.get()).upper() != "END":
            engine.hear(line)
        player.require_player()
    except AzeroError as error:
        _say(f"ERROR {error}")
        raise


def _read(deliver: Callable[[str], object]) -> None:
    """Pass on the lines of stdin, and then END."""
    for line in read_lines(0):
        deliver(line)
    deliver("END")


def _say(answer: str) -> None:
    print(" ".join(answer.splitlines()), flush=True)


class Engine:
    """Follows one client's games. A command that gets ERROR leaves the board as it was."""

    def __init__(self, player: PlayerProcess, say: Callable[[str], object]) -> None:
        self._player, self._say = player, say
        self._clock = Clock()
        self._rule = 0
        self._current: Grid | None = None
        self._listed: list[str] | None = None
        """The lines since BOARD, until DONE."""
        self._commands: dict[str, Callable[[str], None]] = {
            "ABOUT": self._about,
            "START": lambda size: self._start(*_numbers(size, "START SIZE") * 2),
            "RECTSTART": lambda size: self._start(*_numbers(size, "RECTSTART WIDTH,HEIGHT")),
            "RESTART": lambda _: self._start(self._grid.board.width, self._grid.board.height),
            "INFO": self._info,
            "BEGIN": self._begin,
            "TURN": self._turn,
            "BOARD": self._open_list,
            "TAKEBACK": self._take_back,
        }

    def hear(self, line: str) -> None:
        """Carry out one line that is not blank."""
        word, *rest = line.split(maxsplit=1)
        try:
            if self._listed is not None:
                self._extend_list(self._listed, line)
            elif word.upper() in self._commands:
                self._commands[word.upper()]("".join(rest))
            else:
                self._say(f"UNKNOWN command {clip(word)}")
        except InputError as error:
            if self._player.failed:
                raise
            self._say(f"ERROR {error}")

    @property
    def _grid(self) -> Grid:
        if self._current is None:
            raise InputError("there is no board yet. Send START first.")
        return self._current

    def _about(self, _: str) -> None:
        self._say(f'name="azero", version="{metadata.version("azero")}"')

    def _start(self, width: int, height: int) -> None:
        board = Board(width, height)
        self._player.prepare(board)
        self._current = Grid(board, {})
        self._clock.restart()
        self._say("OK")

    def _info(self, text: str) -> None:
        """Note the clock and the rule. INFO gets no answer, so all else is passed over."""
        match = re.fullmatch(r"(\w+)\s+(-?\d{1,19})", text.lower())
        if match and match[1] == "rule":
            self._rule = int(match[2])
        elif match:
            self._clock.note(match[1], int(match[2]))

    def _begin(self, _: str) -> None:
        if self._grid.stones:
            raise InputError("BEGIN needs an empty board. Send RESTART first.")
        self._move(self._grid)

    def _turn(self, cell: str) -> None:
        x, y = _numbers(cell, "TURN X,Y")
        self._move(self._grid.put(x, y, OPPONENT))

    def _open_list(self, _: str) -> None:
        self._listed = []

    def _extend_list(self, listed: list[str], line: str) -> None:
        if line.upper() != "DONE":
            if self._current and len(listed) <= self._current.board.cells:  # one more must clash
                listed.append(line)
            return
        self._listed = None
        grid = Grid(self._grid.board, {})
        for stone in listed:
            grid = grid.put(*_numbers(stone, "X,Y,OWNER"))
        self._move(grid)

    def _take_back(self, cell: str) -> None:
        self._current = self._grid.lift(*_numbers(cell, "TAKEBACK X,Y"))
        self._say("OK")

    def _move(self, grid: Grid) -> None:
        if self._rule:
            raise InputError(f"azero plays freestyle (INFO rule 0), not rule {self._rule}.")
        began = time.monotonic()
        cell, in_time = self._player.move(grid, self._clock.plan(began))
        if not in_time:
            self._say("MESSAGE the player is still loading or thinking, so this is a quick move")
        y, x = divmod(cell, grid.board.width)
        self._say(f"{x},{y}")
        self._current = grid.put(x, y, OWN)
        self._clock.spend(time.monotonic() - began)


def _numbers(text: str, form: str) -> list[int]:
    """Read as many numbers as `form` shows between its commas."""
    parts = [part.strip() for part in text.split(",")]
    if len(parts) != form.count(",") + 1 or not all(re.fullmatch(r"-?\d{1,9}", p) for p in parts):
        raise InputError(f"cannot read '{clip(text)}'. Write {form}.")
    return [int(part) for part in parts]
