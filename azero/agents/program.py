"""An outside program that is spoken to line by line, and the command that starts it."""

import contextlib
import os
import queue
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from azero.base import cancel
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.text import read_lines

_WINDOWS = os.name == "nt"
_WINDOWS_WORD = re.compile(r"""'([^']*)'|((?:"[^"]*"|\S)+)""")
"""Quotes hold a word together, and a backslash is a plain character."""
_POLL_SECONDS = 0.1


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

    @property
    def last_remark(self) -> str:
        """Its latest line on stderr, if any."""
        return next((line for line in reversed(self._remarks.copy()) if line), "")

    def last_words(self) -> str:
        """Return that line as the end of a complaint, or nothing."""
        return f" (it last said: {clip(self.last_remark, 120)})" if self.last_remark else ""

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
