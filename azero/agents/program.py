"""An outside program as a player: what the protocols share, and the command that starts it."""

import contextlib
import os
import queue
import re
import shlex
import shutil
import subprocess
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent, History
from azero.base import cancel
from azero.base.arrays import Array, Rng
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.machine import START_SECONDS
from azero.base.settings import Auto, Settings
from azero.base.text import read_lines
from azero.games.game import Game
from azero.games.positions import RESIGN

_WINDOWS = os.name == "nt"
_WINDOWS_WORD = re.compile(r"""'([^']*)'|((?:"[^"]*"|\S)+)""")
"""Quotes hold a word together, and a backslash is a plain character."""
_POLL_SECONDS = 0.1


class EngineConfig(Settings):
    """The limits that outside engines are given."""

    turn_ms: int = Field(default=1000, ge=0, le=86_400_000)
    """Milliseconds per move. 0: as fast as it can. GTP engines are not told, and a UCI engine's own
    movetime comes first."""
    nodes: Auto[int] = Field(default=None, ge=1)
    """Nodes per move, for engines that know it. auto: no limit."""
    grace_seconds: float = Field(default=10.0, gt=0, le=86_400)
    """An engine that is silent for this long beyond its time counts as hung."""


class EngineError(InputError):
    """An engine crashed, hung or broke the rules."""


class OutsideAgent(Agent):
    """Runs a command, and relays positions to it. A subclass speaks its protocol."""

    repeatable = False
    one_game_at_a_time = True
    protocol: str
    """What stands before the command in a spec."""
    farewell: str
    extra_seconds = 0
    """Added to the time that it may take for an answer."""
    _program: "Program"
    """It exists while `_game` is set."""

    def __init__(self, command: str, config: EngineConfig) -> None:
        self.command = command
        self.config = config
        self._arguments = split_command(command, self.protocol)
        self._game: Game | None = None

    @abstractmethod
    def _greet(self, game: Game) -> None:
        """Tell a program that has just started about the board."""

    @abstractmethod
    def _move(self, game: Game, state: Array, actions: list[int], /) -> int:
        """Return its move, or RESIGN, in the state that `actions` led to."""

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        actions = self.act_or_resign(game, states, rng, history)
        if (actions == RESIGN).any():
            raise self._fault("resigned where a move is needed. Switch its resigning off")
        return actions

    def act_or_resign(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        if history is None:
            history = np.empty((len(states), 0), np.int16)
        lines = [moves[moves >= 0].tolist() for moves in history]
        try:
            if self._game is not game:
                self._start(game)
            return np.array([self._move(game, *pair) for pair in zip(states, lines, strict=True)])
        except cancel.Cancelled:
            self.close()  # its late answer would pass for the next one
            raise

    def close(self) -> None:
        if self._game is not None:
            self._game = None
            self._program.end(self.farewell)
            del self._program

    def _start(self, game: Game) -> None:
        self.close()
        environment = {START_SECONDS: str(0.8 * self.config.grace_seconds)}
        try:
            self._program = Program(self._arguments, environment)
        except OSError as error:
            raise self._fault(f"could not be started: {error.strerror}") from None
        self._game = game
        self._greet(game)

    def _answers(self, request: str) -> Iterator[str]:
        """Yield its lines, until the time for `request` has run out."""
        patience = self.config.turn_ms / 1000 + self.config.grace_seconds + self.extra_seconds
        deadline = time.monotonic() + patience
        try:
            while True:
                yield self._program.receive(deadline)
        except EOFError:
            raise self._fault(f"crashed or quit on {request}{self._program.last_words()}") from None
        except TimeoutError:
            raise self._fault(
                f"hung: no answer to {request} within {patience:g} s{self._program.last_words()}. "
                "If it is only slow, raise engine.grace_seconds"
            ) from None

    def _fault(self, what: str) -> EngineError:
        self.close()
        return EngineError(f"{self.protocol}:{self.command} {what}.")


class Program:
    """A running program. It is started without a shell."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            arguments,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **environment},
        )
        self._stdin: Any = self._process.stdin
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=1000)
        self._remarks: deque[str | None] = deque(maxlen=2)
        self._stderr_reader = _listen(self._process.stderr, self._remarks.append)
        _listen(self._process.stdout, partial(self._lines.put, timeout=60))

    def last_words(self) -> str:
        """Return its latest line on stderr as the end of a complaint, or nothing."""
        remark = next(filter(None, reversed(self._remarks.copy())), "")
        return f" (it last said: {clip(remark, 120)})" if remark else ""

    def send(self, *lines: str) -> None:
        """Write to its stdin. A program that has died shows in `receive`."""
        with contextlib.suppress(OSError):
            self._stdin.write("".join(f"{line}\n" for line in lines).encode())

    def receive(self, deadline: float) -> str:
        """Return its next line. Raise TimeoutError after `deadline`, and EOFError if it quit."""
        while (left := deadline - time.monotonic()) > 0:
            cancel.check()
            try:
                line = self._lines.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                continue
            if line is None:
                self._stderr_reader.join(1)
                raise EOFError
            return line
        raise TimeoutError

    def end(self, farewell: str) -> None:
        """Send a last line, and kill the program unless it exits within a second."""
        self.send(farewell)
        self._stdin.close()
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def _listen(pipe: Any, deliver: Callable[[str | None], object]) -> threading.Thread:
    """Pass a pipe's lines on, then None. A thread does it, so that waiting can time out."""

    def relay() -> None:
        with pipe, contextlib.suppress(queue.Full):
            for line in read_lines(pipe.fileno()):
                deliver(line)
            deliver(None)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    return thread


def split_command(command: str, protocol: str = "engine") -> list[str]:
    """Split a command as this system's shell would, and check that its program exists."""
    try:
        whole = user_path(command)
        words = [str(whole)] if whole.is_file() else _words(command)
    except (ValueError, OSError, RuntimeError) as error:
        raise InputError(f"cannot read the command in {protocol}:{command}: {error}.") from None
    if not words:
        raise InputError(f"{protocol}: needs a command, as in {protocol}:./PROGRAM")
    words = [str(user_path(word)) if word.startswith("~") else word for word in words]
    program = shutil.which(words[0]) or shutil.which(Path(words[0]).absolute())
    if program is None:
        raise InputError(
            f"{protocol}:{command} cannot start: {words[0]} does not exist or is not executable."
        )
    return [program, *words[1:]]


def _words(command: str) -> list[str]:
    if not _WINDOWS:
        return shlex.split(command)
    return [quoted or word.replace('"', "") for quoted, word in _WINDOWS_WORD.findall(command)]
