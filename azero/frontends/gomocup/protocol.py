"""The engine's side of the Gomocup protocol: commands in, answers out.

Clients allow little time for the first answers, so this file and all that it imports need only
the standard library.
"""

import queue
import re
import threading
import time
from collections.abc import Callable
from importlib import metadata

from azero.base.errors import AzeroError, InputError, clip
from azero.base.pipes import read_lines
from azero.frontends.gomocup.clock import Clock
from azero.frontends.gomocup.grid import OPPONENT, OWN, Grid
from azero.frontends.gomocup.player_process import PlayerProcess
from azero.games.board import Board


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
        self._clock, self._rule = Clock(), 0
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
        found = re.fullmatch(r"(\w+)\s+(-?\d{1,19})", text.lower())
        if found and found[1] == "rule":
            self._rule = int(found[2])
        elif found:
            self._clock.note(found[1], int(found[2]))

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
