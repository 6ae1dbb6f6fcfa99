"""The engine's side of GTP version 2: its commands, and their lines on stdin and stdout."""

import contextlib
import importlib.metadata
import inspect
import math
import queue
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TextIO

import numpy as np

from azero.agents.counting import agreed_count
from azero.agents.gtp import COLOURS
from azero.agents.network import NetworkAgent
from azero.base.arrays import Array
from azero.base.errors import AzeroError, InputError
from azero.base.files import user_path
from azero.base.text import read_lines
from azero.frontends.gtp.player import Clock, GtpPlayer, GtpSettings
from azero.frontends.gtp.position import GoPosition, RefusalError, position_on, spell
from azero.games.abilities import variant
from azero.games.go import rules
from azero.games.go.formats import nearest_komi
from azero.games.go.rules import Go
from azero.games.notation import Notation
from azero.games.records.reader import first_sgf_game
from azero.games.records.record import replay
from azero.search.node import Node

Answer = str | Iterator[str] | None
"""An iterator goes on until the client's next line."""
_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
_LEAST_MOVES_AHEAD = 15
_VERSION = "0.16.0 (as Leela Zero), azero {}"
"""Lizzie reads the first number as Leela Zero's, and so learns which `lz-analyze` this is."""


class Engine:
    """One game at a time, with a clock for each side."""

    def __init__(self, player: GtpPlayer) -> None:
        self._player = player
        self._clocks = [Clock(), Clock()]
        self._komi: float = player.game.rule_settings().get("komi", 0.0)
        """As the client gave it. The position has the nearest multiple of 0.5."""
        self.clear_board()
        self.commands: dict[str, Callable[..., Answer]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "azero",
            "version": lambda: _VERSION.format(importlib.metadata.version("azero")),
            "known_command": lambda name: str(name in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "boardsize": self.boardsize,
            "clear_board": self.clear_board,
            "komi": self.komi,
            "play": self.play,
            "genmove": lambda colour: self._genmove(colour, cleanup=False),
            "reg_genmove": self.reg_genmove,
            "loadsgf": self.loadsgf,
            "undo": lambda: self._position.undo(),
            "showboard": lambda: "\n" + self._position.notation.draw(self._position.state),
            "time_settings": self.time_settings,
            "time_left": self.time_left,
            "final_score": self.final_score,
        }
        if isinstance(player.game, Go):
            self.commands |= {
                "fixed_handicap": self.fixed_handicap,
                "place_free_handicap": self.place_free_handicap,
                "set_free_handicap": self.set_free_handicap,
                "final_status_list": self.final_status_list,
                "kgs-genmove_cleanup": lambda colour: self._genmove(colour, cleanup=True),
            }
        if isinstance(player.agent, NetworkAgent):
            self.commands["lz-analyze"] = self.lz_analyze

    def answer(self, command: str, words: list[str]) -> Answer:
        """Carry a command out, or raise RefusalError."""
        if command not in self.commands:
            raise RefusalError("unknown command")
        try:
            inspect.signature(self.commands[command]).bind(*words)
        except TypeError:
            raise RefusalError("syntax error") from None
        if command != "time_left":
            self._player.pondering.stop()
        return self.commands[command](*words)

    def boardsize(self, width: str, height: str | None = None) -> None:
        """Begin a game on another board."""
        try:
            self._player.change_board(f"{_whole(width)}x{_whole(height or width)}")
        except InputError:
            raise RefusalError("unacceptable size") from None
        self.clear_board()

    def clear_board(self) -> None:
        self._position = position_on(variant(self._player.game, {"komi": nearest_komi(self._komi)}))
        for clock in self._clocks:
            clock.restart()

    def komi(self, points: str) -> None:
        """Change the komi, also within a game. Other games than Go take only 0."""
        komi = _number(points)
        if isinstance(self._position, GoPosition):
            self._position.set_komi(nearest_komi(komi))
        elif komi:
            raise RefusalError(f"{self._position.game.name} has no komi")
        self._komi = komi

    def loadsgf(self, file: str, move: str | None = None) -> str:
        """Take a file's board, komi and moves, up to a move's number. Name the colour to move."""
        most_moves = None if move is None else max(0, _whole(move) - 1)
        told = first_sgf_game(user_path(file), self._player.game, most_moves)
        game = self._player.game_on(str(told.board))
        record = next(replay([told], Notation(game)))
        if game.board != self._player.game.board:
            self._player.change_board(str(game.board))
        self._komi = told.settings.get("komi", self._komi)
        position = self._position = position_on(record.game, record.set_up)
        for action in record.played:
            position.play(record.game.to_move(position.state), action)
        self.komi(str(self._komi))
        return COLOURS[record.game.to_move(position.state)]

    def play(self, colour: str, move: str) -> None:
        seat = _seat(colour)
        if not (move.lower() == "pass" and self._position.may_skip_pass(seat)):
            self._position.play(seat, self._position.action(move))

    def reg_genmove(self, colour: str) -> str:
        """Choose a move, but do not make it."""
        return self._spell_choice(self._choose(_seat(colour), cleanup=False))

    def _genmove(self, colour: str, cleanup: bool) -> str:
        began = time.monotonic()
        seat = _seat(colour)
        action = self._choose(seat, cleanup)
        if action is not None:
            self._position.play(seat, action)
            self._clocks[seat].spend(time.monotonic() - began)
            self._player.pondering.start(self._player.agent, self._player.game)
        return self._spell_choice(action)

    def _choose(self, seat: int, cleanup: bool) -> int | None:
        """Return None if the game is over."""
        began = time.monotonic()
        state = self._position.turn_of(seat)
        if state is None:
            return None
        empty = int(np.count_nonzero(self._position.game.stones(state) == 0))
        seconds = self._clocks[seat].allowance(max(_LEAST_MOVES_AHEAD, empty // 2))
        return self._player.move(state, began + seconds, cleanup)

    def _spell_choice(self, action: int | None) -> str:
        if action is None:
            return "pass" if self._position.notation.knows("pass") else "resign"
        return self._names([action])

    def time_settings(self, main: str, period: str, stones: str) -> None:
        self._clocks = [Clock(_number(main), _number(period), _whole(stones)) for _ in range(2)]

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        self._clocks[_seat(colour)].report(_number(seconds), _whole(stones))

    def final_score(self) -> str:
        """Count the board without its dead stones. A game without a count names its winner."""
        game, state = self._position.game, self._position.state
        lead = agreed_count(game, state).score if game.has_final_count else game.result(state)
        if lead is None:
            raise RefusalError("cannot score")
        lead += nearest_komi(self._komi) - self._komi
        margin = f"{abs(lead):g}" if game.has_final_count else ""
        return f"{'B' if lead > 0 else 'W'}+{margin}" if lead else "0"

    def final_status_list(self, status: str) -> str:
        """List the stones that are dead, or alive. Those in seki count as alive."""
        game, state = self._position.game, self._position.state
        dead = agreed_count(game, state).dead
        stones = np.flatnonzero(game.stones(state)).tolist()
        lists = {"dead": dead, "alive": [p for p in stones if p not in dead], "seki": []}
        if status.lower() not in lists:
            raise RefusalError("syntax error")
        return self._names(lists[status.lower()])

    def fixed_handicap(self, stones: str) -> str:
        if not 2 <= _whole(stones) <= rules.most_fixed_stones(self._position.game.board):
            raise RefusalError("invalid number of stones")
        return self._place(rules.fixed_points(self._position.game.board, _whole(stones)))

    def place_free_handicap(self, stones: str) -> str:
        """Use the usual points. GTP lets an engine place fewer stones than it was asked for."""
        board = self._position.game.board
        if not 2 <= _whole(stones) < board.cells or not rules.most_fixed_stones(board):
            raise RefusalError("invalid number of stones")
        return self.fixed_handicap(str(min(_whole(stones), rules.most_fixed_stones(board))))

    def set_free_handicap(self, *names: str) -> None:
        """Put stones where the client says."""
        position, cells = self._position, self._position.game.board.cells
        points = [position.action(name) for name in names if position.notation.knows(name)]
        if not 2 <= len(set(points) - {cells}) == len(names) < cells:
            raise RefusalError("bad vertex list")
        self._place(points)

    def lz_analyze(self, *words: str) -> Iterator[str]:
        """Search until the next command.

        The words are a colour, an interval in 1/100 s, and `minmoves` or `maxmoves` with a count.
        """
        agent = self._player.agent
        assert isinstance(agent, NetworkAgent)
        seat = self._position.game.to_move(self._position.state)
        key = "interval"
        numbers = {"interval": 100.0, "minmoves": 0.0, "maxmoves": MOST_MOVES}
        for word in map(str.lower, words):
            if word in ("allow", "avoid"):
                raise RefusalError(f"cannot {word} moves")
            if word in _SEATS:
                seat = _seat(word)
            elif word in numbers:
                key = word
            else:
                numbers[key] = _number(word)
                key = "interval"
        state = self._position.turn_of(seat)
        if state is None:
            return iter(())
        listed = range(int(numbers["minmoves"]), int(numbers["maxmoves"]))
        return reports(agent, self._position.notation, state, numbers["interval"] / 100, listed)

    def _place(self, points: list[int]) -> str:
        assert isinstance(self._position, GoPosition)
        self._position.set_handicap(points)
        return self._names(points)

    def _names(self, actions: list[int]) -> str:
        return spell(self._position.notation, actions)


def _seat(colour: str) -> int:
    if colour.lower() not in _SEATS:
        raise RefusalError("syntax error")
    return _SEATS[colour.lower()]


def _whole(word: str) -> int:
    if not word.isdecimal() or len(word) > 10:
        raise RefusalError("syntax error")
    return int(word)


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise RefusalError("syntax error")
    return number


MOST_MOVES, _WHOLE = 20, 10_000
_TICK = 0.02


def reports(
    agent: NetworkAgent, notation: Notation, state: Array, seconds: float, listed: range
) -> Iterator[str]:
    """Search a state, and yield its most visited moves every so many `seconds`.

    `listed` runs from the fewest moves of a report to the most.

    Between reports it yields empty lines, so that the caller can stop it at once.
    """
    due = time.monotonic() + seconds
    for root in agent.deepen(notation.game, state, _TICK):
        if time.monotonic() >= due:
            yield _line(agent, notation, state, root, listed)
            due = time.monotonic() + seconds
        yield ""
    yield _line(agent, notation, state, root, listed)


def _line(agent: NetworkAgent, notation: Notation, state: Array, root: Node, listed: range) -> str:
    moves = root.moves
    count = max(listed.start, min(listed.stop, np.count_nonzero(moves.visits)))
    ranked = moves[np.lexsort((-moves.prior, -moves.visits))[:count]]
    parts = []
    for order, move in enumerate(ranked):
        line = spell(notation, agent.line_after(notation.game, state, root, int(move.action)))
        chance = round(_WHOLE * (1 + move.value) / 2)
        parts.append(
            f"info move {line.split()[0]} visits {move.visits} winrate {chance} "
            f"prior {round(_WHOLE * move.prior)} order {order} pv {line}"
        )
    return " ".join(parts)


Lines = queue.Queue[str | None]
"""None is the end of the input."""


def serve(settings: GtpSettings) -> None:
    """Answer commands until `quit` or the end of the input. Anything else goes to stderr."""
    lines = Lines()
    out = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        player = GtpPlayer(settings)
        engine = Engine(player)
        threading.Thread(target=_listen, args=(lines,), daemon=True).start()
        while (line := lines.get()) is not None:
            words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", line).partition("#")[0].split()
            number = words.pop(0) if words and words[0].isdecimal() else ""
            if words or number:
                _answer(engine, number, words or [""], lines, out)
            if words == ["quit"]:
                break
        player.pondering.stop()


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
