"""What GTP's commands do. Each takes the words of its line, and returns its answer."""

import importlib.metadata
import inspect
import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from azero.agents.network import NetworkAgent
from azero.base.errors import InputError
from azero.frontends.common.counting import agreed_count
from azero.frontends.gtp import analysis, handicap
from azero.frontends.gtp.clock import Clock
from azero.frontends.gtp.player import GtpPlayer
from azero.frontends.gtp.position import GoPosition, Position, RefusalError, spell
from azero.games.go.rules import Go

Answer = str | Iterator[str] | None
"""An iterator goes on until the client's next line."""
_SEATS = {"b": 0, "black": 0, "w": 1, "white": 1}
_LEAST_MOVES_AHEAD = 15


class Engine:
    """One game at a time, with a clock for each side."""

    def __init__(self, player: GtpPlayer) -> None:
        self._player, self._clocks = player, [Clock(), Clock()]
        self.clear_board()
        self.commands: dict[str, Callable[..., Answer]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "azero",
            "version": lambda: importlib.metadata.version("azero"),
            "known_command": lambda name: str(name in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "boardsize": self.boardsize,
            "clear_board": self.clear_board,
            "komi": self.komi,
            "play": self.play,
            "genmove": self.genmove,
            "undo": lambda: self._position.undo(),
            "showboard": lambda: "\n" + self._position.notation.draw(self._position.states[-1]),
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
        return self.commands[command](*words)

    def boardsize(self, width: str, height: str | None = None) -> None:
        """Begin a game on another board."""
        try:
            self._player.change(board=f"{_whole(width)}x{_whole(height or width)}")
        except InputError:
            raise RefusalError("unacceptable size") from None
        self.clear_board()

    def clear_board(self) -> None:
        """Begin a game."""
        game = self._player.game
        self._position = GoPosition(game) if isinstance(game, Go) else Position(game)
        for clock in self._clocks:
            clock.restart()

    def komi(self, points: str) -> None:
        """Change the komi, also within a game. Other games than Go take only 0."""
        komi, before = _number(points), self._position
        if komi == self._player.game.rule_settings().get("komi", 0):
            return
        self._player.change(komi=komi)
        self._position = type(before)(self._player.game)
        for seat, action in before.moves:
            self._position.play(seat, action)
        self._position.handicap = before.handicap

    def play(self, colour: str, move: str) -> None:
        """Make the client's move. A pass of a side that has no turn changes nothing."""
        seat = _seat(colour)
        if move.lower() != "pass" or self._position.turn_of(seat) is not None:
            self._position.play(seat, self._position.action(move))

    def genmove(self, colour: str) -> str:
        """Choose a move, and make it."""
        began, seat, position = time.monotonic(), _seat(colour), self._position
        state = position.turn_of(seat)
        if state is None:
            return "pass" if position.notation.knows("pass") else "resign"
        empty = int(np.count_nonzero(position.game.stones(state) == 0))
        seconds = self._clocks[seat].allowance(max(_LEAST_MOVES_AHEAD, empty // 2))
        action = self._player.move(position, state, began + seconds)
        position.play(seat, action)
        self._clocks[seat].spend(time.monotonic() - began)
        return self._names([action])

    def time_settings(self, main: str, period: str, stones: str) -> None:
        """Set both clocks."""
        self._clocks = [Clock(_number(main), _number(period), _whole(stones)) for _ in range(2)]

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        """Correct one clock."""
        self._clocks[_seat(colour)].report(_number(seconds), _whole(stones))

    def final_score(self) -> str:
        """Count the board without its dead stones. A game without a count names its winner."""
        game, state = self._position.game, self._position.states[-1]
        lead = agreed_count(game, state).score if game.has_final_count else game.result(state)
        if lead is None:
            raise RefusalError("cannot score")
        margin = f"{abs(lead):g}" if game.has_final_count else ""
        return f"{'B' if lead > 0 else 'W'}+{margin}" if lead else "0"

    def final_status_list(self, status: str) -> str:
        """List the stones that are dead, or alive. Those in seki count as alive."""
        game, state = self._position.game, self._position.states[-1]
        dead, stones = agreed_count(game, state).dead, np.flatnonzero(game.stones(state)).tolist()
        lists = {"dead": dead, "alive": [p for p in stones if p not in dead], "seki": []}
        if status.lower() not in lists:
            raise RefusalError("syntax error")
        return self._names(lists[status.lower()])

    def fixed_handicap(self, stones: str) -> str:
        """Put stones on the usual points."""
        board = self._position.game.board
        if not 2 <= _whole(stones) <= handicap.most_fixed_stones(board):
            raise RefusalError("invalid number of stones")
        return self._place(handicap.fixed_points(board, _whole(stones)))

    def place_free_handicap(self, stones: str) -> str:
        """Use the usual points. GTP lets an engine place fewer stones than it was asked for."""
        board = self._position.game.board
        if not 2 <= _whole(stones) < board.cells or not handicap.most_fixed_stones(board):
            raise RefusalError("invalid number of stones")
        return self.fixed_handicap(str(min(_whole(stones), handicap.most_fixed_stones(board))))

    def set_free_handicap(self, *names: str) -> None:
        """Put stones where the client says."""
        position, cells = self._position, self._position.game.board.cells
        points = [position.action(name) for name in names if position.notation.knows(name)]
        if not 2 <= len(set(points) - {cells}) == len(names) < cells:
            raise RefusalError("bad vertex list")
        self._place(points)

    def lz_analyze(self, *words: str) -> Iterator[str]:
        """Search until the next command. The words are a colour, and an interval in 1/100 s."""
        position, agent = self._position, self._player.agent
        assert isinstance(agent, NetworkAgent)
        seat, interval = position.game.to_move(position.states[-1]), 100.0
        for word in words:
            if word.lower() in _SEATS:
                seat = _seat(word)
            elif word.lower() != "interval":
                interval = _number(word)
        state = position.turn_of(seat)
        if state is None:
            return iter(())
        return analysis.reports(agent, position.notation, state, interval / 100)

    def _place(self, points: list[int]) -> str:
        position = self._position
        if position.moves:
            raise RefusalError("board not empty")
        for point in points:
            position.play(0, point)
        position.handicap = len(points)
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
