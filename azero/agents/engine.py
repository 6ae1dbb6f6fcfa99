"""`engine:COMMAND`: an outside program, spoken to over the Gomocup protocol."""

import contextlib
import io
import os
import queue
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.machine import START_SECONDS
from azero.base.seeds import Rng
from azero.base.settings import Auto, Settings
from azero.games.game import Game

_PAUSE = 0.02
"""Seconds between an engine's move and the next command. Rapfi drops one that comes sooner."""
_MOVE = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})")


class EngineConfig(Settings):
    """The limits that outside engines are given."""

    turn_ms: int = Field(default=1000, ge=0, le=86_400_000)
    """Milliseconds per move (INFO timeout_turn). 0: as fast as it can."""
    nodes: Auto[int] = Field(default=None, ge=1)
    """Nodes per move (INFO max_node), for engines that know it. auto: no limit."""
    grace_seconds: float = Field(default=10.0, gt=0, le=86_400)
    """An engine that is silent for this long beyond its time counts as hung."""


class EngineError(InputError):
    """An engine crashed, hung or broke the rules."""


class EngineAgent(Agent):
    """Runs the command, without a shell, and relays positions to it."""

    repeatable = False
    one_game_at_a_time = True

    def __init__(self, command: str, config: EngineConfig) -> None:
        self.command, self.config = command, config
        self._arguments = _split_command(command)
        self._process: subprocess.Popen[bytes] | None = None
        self._game: Game | None = None
        self._known: list[int] | None = None
        """The moves on the engine's own board."""

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        if history is None:
            raise ValueError("an engine needs the moves that led to each state")
        if self._game is not game:
            self._start(game)
        legal = game.survey(states).moves
        lines = (moves[moves >= 0].tolist() for moves in history)
        return np.array([self._move(game, line, legal[row]) for row, line in enumerate(lines)])

    def close(self) -> None:
        process, self._process, self._game = self._process, None, None
        if process is None:
            return
        try:
            with contextlib.suppress(OSError), process.stdin:  # type: ignore[union-attr]
                process.stdin.write(b"END\n")  # type: ignore[union-attr]
            process.wait(1)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def _start(self, game: Game) -> None:
        self.close()
        try:
            self._process = subprocess.Popen(
                self._arguments,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | {START_SECONDS: str(0.8 * self.config.grace_seconds)},
            )
        except OSError as error:
            raise self._fault(f"could not be started: {error.strerror}") from None
        self._game, self._known = game, []
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=1000)
        self._remarks: deque[str | None] = deque(maxlen=2)
        self._overhearing = _listen(self._process.stderr, self._remarks.append)
        _listen(self._process.stdout, partial(self._lines.put, timeout=60))
        width, height = game.board.width, game.board.height
        self._send(f"START {width}" if width == height else f"RECTSTART {width},{height}")
        self._await(re.compile("OK"), f"the board {game.board}")
        self._send(
            f"INFO timeout_turn {self.config.turn_ms}", "INFO timeout_match 0", "INFO rule 0"
        )
        if self.config.nodes:
            self._send(f"INFO max_node {self.config.nodes}")

    def _move(self, game: Game, moves: list[int], legal: Array) -> int:
        width, height = game.board.width, game.board.height
        cells = [f"{move % width},{move // width}" for move in moves]
        if self._known:
            time.sleep(_PAUSE)
        if moves and moves[:-1] == self._known:
            self._send(f"TURN {cells[-1]}")
        else:
            if self._known:
                self._send("RESTART")
                if not self._await(re.compile("OK|UNKNOWN.*"), "RESTART")[0].startswith("OK"):
                    self._start(game)
            # The last stone is the opponent's (2), and owners alternate before it.
            stones = [f"{cell},{1 + (len(cells) - i) % 2}" for i, cell in enumerate(cells)]
            self._send(*(["BOARD", *stones, "DONE"] if moves else ["BEGIN"]))
        x, y = map(int, self._await(_MOVE, "its turn").groups())
        if not (0 <= x < width and 0 <= y < height and legal[y * width + x]):
            raise self._fault(f"played the illegal move {x},{y} on {game.board}")
        self._known = [*moves, y * width + x]
        return y * width + x

    def _send(self, *commands: str) -> None:
        with contextlib.suppress(OSError):  # a dead engine shows in `_await`
            text = "".join(f"{command}\n" for command in commands)
            self._process.stdin.write(text.encode())  # type: ignore[union-attr]

    def _await(self, answer: re.Pattern[str], request: str) -> re.Match[str]:
        """Return the first line that is an `answer`. Remarks such as MESSAGE are skipped."""
        patience = self.config.turn_ms / 1000 + self.config.grace_seconds
        deadline = time.monotonic() + patience
        while (left := deadline - time.monotonic()) > 0:
            try:
                line = self._lines.get(timeout=left)
            except queue.Empty:
                break
            if line is None:
                self._overhearing.join(1)
                raise self._fault(f"crashed or quit on {request}{self._last_words()}")
            if found := answer.fullmatch(line.upper()):
                return found
            refused = line.upper().startswith("UNKNOWN") and answer is not _MOVE  # INFO may be
            if refused or line.upper().startswith("ERROR"):
                raise self._fault(f"refused {request}: {clip(line, 120)}")
        raise self._fault(
            f"hung: no answer to {request} within {patience:g} s{self._last_words()}. "
            "If it is only slow, raise engine.grace_seconds"
        )

    def _last_words(self) -> str:
        said = [line for line in self._remarks.copy() if line]
        return f" (it last said: {clip(said[-1], 120)})" if said else ""

    def _fault(self, what: str) -> EngineError:
        self.close()
        return EngineError(f"engine:{self.command} {what}.")


def _listen(pipe: Any, deliver: Callable[[str | None], object]) -> threading.Thread:
    """Pass a pipe's lines on, then None. A thread does it, so that waiting can time out."""

    def relay() -> None:
        with io.BufferedReader(pipe) as output, contextlib.suppress(queue.Full):
            while line := output.readline(4096):
                deliver(line.decode(errors="replace").strip())
            deliver(None)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    return thread


def _split_command(command: str) -> list[str]:
    """Split a command as a shell would, and check that its program exists."""
    try:
        whole = user_path(command)
        words = [str(whole)] if whole.is_file() else shlex.split(command, posix=os.name != "nt")
    except (ValueError, OSError, RuntimeError) as error:
        raise InputError(f"cannot read the command in engine:{command}: {error}.") from None
    if not words:
        raise InputError("engine: needs a command, as in engine:./pbrain-rapfi")
    words = [str(user_path(word)) if word.startswith("~") else word for word in words]
    program = shutil.which(words[0]) or shutil.which(Path(words[0]).absolute())
    if program is None:
        raise InputError(
            f"engine:{command} cannot start: {words[0]} does not exist or is not executable."
        )
    return [program, *words[1:]]
