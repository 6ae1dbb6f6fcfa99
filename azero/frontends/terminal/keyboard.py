"""Read what a person types."""

import io
import sys

from azero.base.errors import clip
from azero.frontends.common.history import History
from azero.games.notation import Notation

_SHORT = {"u": "undo", "h": "hint", "?": "help", "q": "quit", "exit": "quit"}


class Keyboard:
    """Turns the lines of stdin into commands and moves."""

    def __init__(self, notation: Notation) -> None:
        self._notation, game, names = notation, notation.game, notation.names
        small = (game.board.width, game.board.height, game.action_planes) == (3, 3, 1)
        numbered = small and notation.fixed and not any(name.isdigit() for name in names)
        self.digits = {str(cell + 1): names[cell] for cell in range(9)} if numbered else {}
        """On 3x3, the move that each digit stands for."""
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")

    def ask(self, prompt: str) -> tuple[str, str | None]:
        """Return the next line, and the command that it may be. The end of input means quit."""
        print(prompt, end="", flush=True)
        line = sys.stdin.readline(1000) if sys.stdin else ""
        typed = line.replace("\ufeff", "").strip()
        if not line or not sys.stdin.isatty():  # nothing has echoed the line and its end
            print(clip(typed))
        if not line:
            return "", "quit"
        if self._notation.knows(typed):
            return typed, None
        return typed, _SHORT.get(typed.lower(), typed.lower())

    def read_move(self, typed: str, history: History) -> int:
        """Return the legal action that was typed, or explain why there is none."""
        return history.find(self.digits.get(typed, typed))
