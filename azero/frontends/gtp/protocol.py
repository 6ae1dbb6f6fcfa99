"""The lines of GTP version 2, on stdin and stdout."""

import contextlib
import queue
import re
import sys
import threading
from typing import TextIO

from azero.base.errors import AzeroError
from azero.base.text import read_lines
from azero.frontends.gtp.engine import Engine
from azero.frontends.gtp.player import GtpPlayer, GtpSettings
from azero.frontends.gtp.position import RefusalError

Lines = queue.Queue[str | None]
"""None is the end of the input."""


def serve(settings: GtpSettings) -> None:
    """Answer commands until `quit` or the end of the input. Anything else goes to stderr."""
    lines, out = Lines(), sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        engine = Engine(GtpPlayer(settings))
        threading.Thread(target=_listen, args=(lines,), daemon=True).start()
        while (line := lines.get()) is not None:
            words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", line).partition("#")[0].split()
            number = words.pop(0) if words and words[0].isdecimal() else ""
            if words or number:
                _answer(engine, number, words or [""], lines, out)
            if words == ["quit"]:
                return


def _listen(lines: Lines) -> None:
    """Read on a thread, so that an analysis notices the next line."""
    for line in read_lines(sys.stdin.fileno()):
        lines.put(line)
    lines.put(None)


def _answer(engine: Engine, number: str, words: list[str], lines: Lines, out: TextIO) -> None:
    try:
        answer = engine.answer(words[0], words[1:])
    except (RefusalError, AzeroError) as error:
        print(f"?{number} {' '.join(str(error).split())}\n", file=out, flush=True)
        return
    if answer is None or isinstance(answer, str):
        print(f"={number} {answer or ''}\n", file=out, flush=True)
        return
    print(f"={number}", file=out, flush=True)
    for report in answer:
        if report:
            print(report, file=out, flush=True)
        if not lines.empty():
            break
    print(file=out, flush=True)
