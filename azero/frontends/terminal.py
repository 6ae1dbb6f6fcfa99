"""A game in the terminal."""

import io
import os
import re
import sys
import textwrap
import time
from contextlib import closing

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError, clip
from azero.base.jit import CompileWatch
from azero.base.plugins import naming_own_code
from azero.frontends.chequered import chequered
from azero.frontends.common.history import History
from azero.frontends.common.players import Player
from azero.frontends.common.session import NOTICE, Seats, Session
from azero.games.abilities import TerritoryGame
from azero.games.hints import Count
from azero.games.notation import MARKS, Notation, moves_pieces
from azero.games.records.cells import write_board
from azero.run.tracking import console

_SHORT = {"u": "undo", "h": "hint", "?": "help", "q": "quit", "exit": "quit"}


class Keyboard:
    """Turns the lines of stdin into commands and moves."""

    def __init__(self, notation: Notation) -> None:
        self._notation, game = notation, notation.game
        small = (game.board.width, game.board.height, game.action_planes) == (3, 3, 1)
        numbered = small and notation.fixed and not any(name.isdigit() for name in notation.names)
        self.digits = {str(cell + 1): notation.names[cell] for cell in range(9)} if numbered else {}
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


_COLOURS = {"X": "\x1b[1;34m", "O": "\x1b[1;33m"}
_PAUSE = 0.4
"""Seconds between the moves of two players, so that a person can follow them."""
_COMMANDS = "undo, hint, moves, help or quit"
_AGREE = "Type a stone to mark it dead or alive, undo to play on, or press Enter to agree: "


class _Quit(BaseException):
    """The person leaves the game."""


class Terminal:
    """Shows the board, reads moves from stdin, and lets the other player answer."""

    def __init__(self, session: Session, seats: Seats) -> None:
        self.session, self.setup = session, session.first
        self.game, self.notation = self.setup.game, self.setup.notation
        self.history = History(self.notation, set_up=session.deal(self.game))
        self.keyboard = Keyboard(self.notation)
        self.players = [self.setup.player(key) if key else None for key in seats]
        self.names = [clip(player.name, 200) if player else "you" for player in self.players]
        self.watching = None not in seats
        self.has_sides = moves_pieces(self.game)
        self.flipped = self.has_sides and not self.watching and seats.index(None) == 1

    def play(self) -> None:
        """Play until the game ends or the person quits. Whatever ends it, list its moves."""
        self._introduce()
        try:
            with closing(CompileWatch(_explain_wait)):
                while self.history.result is None:
                    self._turn()
                    if self.history.result is not None:
                        self._draw()
                        self._agree()
        except _Quit:
            pass
        finally:
            start = self.history.states[0]
            moves = self.notation.write(self.history.actions, start)
            instance = f"{write_board(self.game, start)} " if self.game.has_random_start else ""
            console.say(f"{self._outcome()}\nMoves: {instance}{moves}")
            if self.game.has_final_count and (sgf := self.history.record(self.names)):
                console.say(f"SGF: {sgf.strip()}")

    def _introduce(self) -> None:
        board = f" {self.game.board}" if self.game.board.cells > 1 else ""
        seats = " ".join(
            f"{self.notation.side(seat)}: {name}." for seat, name in enumerate(self.names)
        )
        console.say(f"{self.game.name}{board}. {seats}")
        for player, name in dict(zip(self.players, self.names, strict=True)).items():
            if player and player.search:
                console.say(f"{name} uses {player.search}.")
        if not self.watching:
            self._help()

    def _turn(self) -> None:
        try:
            with naming_own_code():
                if self.history.by_chance:
                    self._roll()
                elif player := self.players[self.history.mover]:
                    self._answer(player)
                else:
                    self._your_turn()
        except AzeroError as error:
            if self.watching:
                raise
            self._recover(error)

    def _agree(self) -> None:
        """Let the person correct which stones are dead, or take the last pass back."""
        while isinstance(self.game, TerritoryGame) and self.history.count and not self.watching:
            typed, command = self.keyboard.ask(_AGREE)
            stones = np.append(self.game.stones(self.history.state) != 0, False)
            stone = self.notation.find(self.history.state, stones, typed)
            if not typed or command == "quit":
                return
            if command == "undo":
                self._undo()
            elif command == "owners":
                self._owners()
            elif stone is None:
                console.say(f"There is no stone on '{clip(typed, 20)}'.")
            else:
                self.history.marks.append(stone)
                console.say(standing(self.history))

    def _recover(self, error: AzeroError) -> None:
        """Let the person step back from a turn that failed, try it again, or leave with it."""
        console.say(f"The game cannot go on from here: {error}")
        _, command = self.keyboard.ask("Type undo or quit, or press Enter to try again: ")
        if command == "quit":
            raise error
        if command == "undo":
            self._undo()

    def _roll(self) -> None:
        action = self.session.roll(self.history)
        console.say(
            f"Chance, for {self.notation.side(self.history.mover)}: {self.history.name(action)}"
        )
        self.history.play(action)

    def _answer(self, player: Player) -> None:
        side = self.history.mover
        action = self.session.move(player, self.history)
        name = self.history.name(action)
        self.history.play(action)
        if not self.history.resigned:
            console.say(f"{self.names[side]} ({self.notation.side(side)}) plays {name}")
        if self.watching and self.history.result is None:
            self._draw()
            if sys.stdout.isatty():
                time.sleep(_PAUSE)

    def _your_turn(self) -> None:
        """Ask until the position changes."""
        self._draw()
        empty = [i for i, mark in enumerate(self.notation.marks(self.history.state)) if mark == "."]
        plain = self.history.legal == empty and self.game.action_planes
        if not (plain or self.game.has_final_count or self.game.look == "pieces"):
            self._list_moves()
        commands = {
            "undo": self._undo,
            "hint": self._hint,
            "moves": self._list_moves,
            "help": self._help,
        }
        if self.game.has_final_count:
            commands["owners"] = self._owners
        if self.has_sides:
            commands["flip"] = self._flip
        plies = len(self.history.actions)
        while len(self.history.actions) == plies and not self.history.resigned:
            typed, command = self.keyboard.ask(
                f"Your move ({self.notation.side(self.history.mover)}): "
            )
            if command == "quit":
                raise _Quit
            if command in commands:
                commands[command]()
            elif typed:
                self._try(typed)

    def _try(self, typed: str) -> None:
        try:
            with naming_own_code():
                self.history.play(self.keyboard.read_move(typed, self.history))
        except AzeroError as error:
            console.say(f"Cannot play '{clip(typed, 20)}': {str(error).rstrip('.')}.")

    def _undo(self) -> None:
        undone = self.history.take_back(self.players.index(None))
        moves = self.notation.write(undone, self.history.state)
        console.say(f"Took back {moves}." if undone else "Nothing to undo.")

    def _flip(self) -> None:
        self.flipped = not self.flipped
        self._draw()

    def _hint(self) -> None:
        adviser = self.setup.player(self.setup.adviser)
        try:
            with naming_own_code():
                analysis = self.session.analyze(adviser, self.history)
        except AzeroError as error:
            console.say(f"No hint: {error}")
            return
        move = self.history.name(analysis.actions[0])
        hint = f"Hint: {clip(adviser.name, 200)} would play {move}"
        if analysis.values is not None and self.game.has_returns:
            hint += f", and expects you to gain {analysis.values[0] * self.game.return_scale:z.4g}"
        elif analysis.values is not None:
            hint += f", and expects you to score {(1 + float(analysis.values[0])) / 2:.0%}"
        console.say(f"{hint}.\nIt used {adviser.search}." if adviser.search else f"{hint}.")

    def _owners(self) -> None:
        adviser = self.setup.player(self.setup.adviser)
        count = self.session.analyze(adviser, self.history).count
        if count is None:
            console.say(f"{clip(adviser.name, 200)} has no network that foresees the count.")
        else:
            console.say(forecast(self.history, count))

    def _list_moves(self) -> None:
        names = map(self.history.name, self.history.legal)
        in_order = sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(4), name))
        console.say(textwrap.fill(f"Legal: {' '.join(in_order)}", 80, break_on_hyphens=False))

    def _help(self) -> None:
        legal = [] if self.history.by_chance else self.history.legal
        example = f" such as {self.history.name(legal[len(legal) // 2])}" if legal else ""
        digits = " (or 1 to 9 from the top left)" if self.keyboard.digits else ""
        more = "pass, resign, owners, " if self.game.has_final_count else ""
        more += "resign, " if self.game.look == "pieces" else ""
        more += "flip, " if self.has_sides else ""
        console.say(f"Type a move{example}{digits}, or {more}{_COMMANDS}.")

    def _draw(self) -> None:
        state = self.history.state
        picture = self.notation.draw(state, flipped=self.flipped)
        colours = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.name != "nt"
        if colours and self.game.look == "pieces":
            picture = chequered(self.history, self.flipped)
        elif colours and self.game.as_text(state) is None:
            picture = re.sub(r"\b[XO]\b", lambda m: f"{_COLOURS[m[0]]}{m[0]}\x1b[0m", picture)
        console.say(f"\n{picture}\n")
        if self.history.result is None and self.game.checked_cells(state):
            console.say(f"{self.notation.side(self.history.mover)} is in check.")
        if self.game.has_final_count:
            console.say(standing(self.history))
        if self.game.has_returns and self.history.result is None and any(self.history.returns):
            console.say(f"So far: {self._returns()}")

    def _returns(self) -> str:
        pairs = zip(self.names, MARKS, self.history.returns, strict=False)
        return ", ".join(f"{name} ({mark}) {points:zg}" for name, mark, points in pairs) + "."

    def _outcome(self) -> str:
        result = self.history.result
        if result is None:
            return "Game left unfinished."
        if self.game.has_returns:
            return f"The game is over. Returns: {self._returns()}"
        how = " by resignation" if self.history.resigned else f" {self.history.ending}".rstrip()
        if result == 0:
            return f"It is a draw{how}."
        side = 0 if result > 0 else 1
        if self.players[side]:
            return f"{self.names[side]} ({self.notation.side(side)}) wins{how}."
        return f"You win{how}!"


def _explain_wait() -> None:
    if sys.stdout.isatty():
        console.say(NOTICE)


_LIKELY = 0.4


def standing(history: History) -> str:
    """Return the captures so far, or the count of a game that was played to its end."""
    count = history.count
    if count is None:
        settings = history.game.rule_settings().items()
        named = "".join(f" {key.capitalize()}: {value:g}." for key, value in settings)
        return "Captured by X: {}, by O: {}.".format(*history.captures()) + named
    lines = [f"The count, with x and o for the areas:\n\n{_draw(history, count.owners)}\n"]
    if count.dead:
        lines.append(f"Taken off as dead: {history.notation.write(count.dead)}.")
        lines.append(f"With them alive, {_lead(count.strict_score)}.")
    return "\n".join([*lines, f"In the end, {_lead(count.score)}."])


def forecast(history: History, count: Count) -> str:
    """Draw the owners that a network expects."""
    picture = _draw(history, count.ownership[0].ravel())
    lead = round(float(count.score[0]))
    return f"\n{picture}\n\nx and o mark the likely owners. It expects that {_lead(lead)}."


def _draw(history: History, owners: Array) -> str:
    """Draw the areas. A stone that its side will not keep shows as the opponent's area."""
    state = history.state.copy()
    marks = history.notation.marks(history.state)
    notes = {}
    for cell, owner in enumerate(owners.tolist()):
        mark = "x" if owner > 0 else "o"
        if abs(owner) > _LIKELY and marks[cell] != mark.upper():
            notes[cell], state[cell] = mark, 0
    return history.notation.draw(state, notes)


def _lead(score: float) -> str:
    return f"{'X' if score > 0 else 'O'} leads by {abs(score):g}" if score else "nobody leads"
