"""A game in the terminal."""

import io
import os
import re
import sys
import textwrap
import time

from azero.base.errors import InputError, clip
from azero.frontends.lineup import Lineup, Seats
from azero.frontends.session import Session
from azero.tracking import console

_MARKS = "XO"
_COLOURS = {"X": "\x1b[1;34m", "O": "\x1b[1;33m"}
_PAUSE = 0.4
"""Seconds between the moves of two players, so that a person can follow them."""
_COMMANDS = "undo, hint, moves, help or quit"
_SHORT = {"u": "undo", "h": "hint", "?": "help", "q": "quit", "exit": "quit"}


class Terminal:
    """Shows the board, reads moves from stdin, and lets the other player answer."""

    def __init__(self, lineup: Lineup, seats: Seats) -> None:
        self.lineup, self.table, self.seats = lineup, lineup.first, seats
        self.game, self.notation = self.table.game, self.table.notation
        self.session = Session(self.notation)
        self.names = [clip(self.table.players[key].text, 200) if key else "you" for key in seats]
        board, names = self.game.board, self.notation.names
        small = (board.width, board.height, self.game.action_planes) == (3, 3, 1)
        numbered = small and not any(name.isdigit() for name in names)
        self._digits = {str(cell + 1): names[cell] for cell in range(9)} if numbered else {}

    def play(self) -> None:
        """Play until the game ends, the person quits, or the input runs out."""
        session, watching = self.session, None not in self.seats
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        console.say(f"{self.game.name} {self.game.board}. X: {self.names[0]}. O: {self.names[1]}.")
        if not watching:
            self._help()
        while session.result is None:
            if player := self.seats[session.mover]:
                self._answer(player)
                if watching and session.result is None:
                    self._draw()
                    time.sleep(_PAUSE * sys.stdout.isatty())
            elif not self._your_turn():
                break
        if session.result is not None:
            self._draw()
        console.say(f"{self._outcome()}\nMoves: {self.notation.write(session.actions)}")

    def _answer(self, player: str) -> None:
        side, action = self.session.mover, self.lineup.move(self.table, player, self.session)
        console.say(f"{self.names[side]} ({_MARKS[side]}) plays {self.notation.names[action]}")
        self.session.play(action)

    def _your_turn(self) -> bool:
        """Ask until the position changes. Return False to quit."""
        self._draw()
        empty = [i for i, mark in enumerate(self.notation.marks(self.session.state)) if mark == "."]
        if self.session.legal != empty:  # the board alone does not show what is allowed
            self._list_moves()
        asides = {"hint": self._hint, "moves": self._list_moves, "help": self._help}
        while (typed := _ask(f"Your move ({_MARKS[self.session.mover]}): ")) is not None:
            word = "" if self.notation.knows(typed) else _SHORT.get(typed.lower(), typed.lower())
            if word == "quit":
                break
            if word in asides:
                asides[word]()
            elif self._undo() if word == "undo" else typed and self._try(typed):
                return True
        return False

    def _try(self, typed: str) -> bool:
        name = self._digits.get(typed, typed)
        try:
            self.session.play(self.notation.read_move(self.session.state, name))
        except InputError as error:
            console.say(f"Cannot play '{clip(typed, 20)}': {self._taken(name) or error}.")
            return False
        return True

    def _taken(self, name: str) -> str | None:
        """Say so if `name` means one cell, and a stone is on it."""
        cells = [a for a, known in enumerate(self.notation.names) if known.lower() == name.lower()]
        marks = self.notation.marks(self.session.state)
        placing = self.game.action_planes == 1 and len(cells) == 1 and cells[0] < len(marks)
        return f"{name.lower()} is taken" if placing and marks[cells[0]] != "." else None

    def _undo(self) -> bool:
        undone = self.session.take_back(self.session.mover)
        console.say(f"Took back {self.notation.write(undone)}." if undone else "Nothing to undo.")
        return bool(undone)

    def _hint(self) -> None:
        adviser = self.table.favourite
        try:
            analysis = self.lineup.analyze(self.table, adviser, self.session)
        except InputError as error:
            console.say(f"No hint: {error}")
            return
        move = self.notation.names[analysis.actions[0]]
        hint = f"Hint: {clip(self.table.players[adviser].text, 200)} would play {move}"
        if analysis.values is not None:
            hint += f", and expects you to score {(1 + float(analysis.values[0])) / 2:.0%}"
        console.say(f"{hint}.")

    def _list_moves(self) -> None:
        names = [self.notation.names[action] for action in self.session.legal]
        in_order = sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(4), name))
        console.say(textwrap.fill(f"Legal: {' '.join(in_order)}", 80, break_on_hyphens=False))

    def _help(self) -> None:
        legal = self.session.legal
        example = f" such as {self.notation.names[legal[len(legal) // 2]]}" if legal else ""
        digits = " (or 1 to 9 from the top left)" * bool(self._digits)
        console.say(f"Type a move{example}{digits}, or {_COMMANDS}.")

    def _draw(self) -> None:
        picture = self.notation.draw(self.session.state)
        if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.name != "nt":
            picture = re.sub(r"\b[XO]\b", lambda m: f"{_COLOURS[m[0]]}{m[0]}\x1b[0m", picture)
        console.say(f"\n{picture}\n")

    def _outcome(self) -> str:
        result = self.session.result
        if not result:
            return "Game left unfinished." if result is None else "It is a draw."
        side = int(result < 0)
        return f"{self.names[side]} ({_MARKS[side]}) wins." if self.seats[side] else "You win!"


def _ask(prompt: str) -> str | None:
    """Return the next line, or None at the end of the input."""
    print(prompt, end="", flush=True)
    line = sys.stdin.readline(1000) if sys.stdin else ""
    typed = line.replace("\ufeff", "").strip()
    if not line or not sys.stdin.isatty():  # nothing has echoed the line and its end
        print(clip(typed))
    return typed if line else None
