"""`engine:COMMAND`: an outside program, spoken to over the Gomocup protocol."""

import re
import time
from typing import NamedTuple

import numpy as np

from azero.agents.program import OutsideAgent
from azero.base.arrays import Array
from azero.base.errors import clip
from azero.games.game import Game
from azero.games.in_a_row.rules import InARow

_PAUSE = 0.02
"""Seconds between an engine's move and the next command. Rapfi drops one that comes sooner."""
_MOVE = re.compile(r"(?P<suggested>SUGGEST\s+)?(?P<x>-?\d{1,9})\s*,\s*(?P<y>-?\d{1,9})")
_OWN, _OPPONENT = 1, 2


class _Stone(NamedTuple):
    x: int
    y: int
    owner: int


def speaks_gomocup(game: Game) -> bool:
    """Tell whether the protocol can play a game: k in a row, with stones that do not fall."""
    return isinstance(game, InARow) and not game.drop


class EngineAgent(OutsideAgent):
    """Speaks Gomocup, which knows the stones but no names for them."""

    protocol = "engine"
    farewell = "END"
    _known: list[_Stone]
    """The stones on the engine's own board."""

    def _greet(self, game: Game) -> None:
        self._known = []
        send = self._program.send
        width, height = game.board.width, game.board.height
        send(f"START {width}" if width == height else f"RECTSTART {width},{height}")
        self._await(re.compile("OK"), f"the board {game.board}")
        send(f"INFO timeout_turn {self.config.turn_ms}", "INFO timeout_match 0", "INFO rule 0")
        if self.config.nodes:
            send(f"INFO max_node {self.config.nodes}")

    def _move(self, game: Game, state: Array, moves: list[int]) -> int:
        stones = _stones(game, state, moves)
        self._send_position(game, stones)
        answer = self._await(_MOVE, "its turn")
        if answer["suggested"]:  # it makes the move only when it is told to
            self._program.send(f"PLAY {answer['x']},{answer['y']}")
            answer = self._await(_MOVE, "PLAY")
        x, y = int(answer["x"]), int(answer["y"])
        width = game.board.width
        if not (0 <= x < width and 0 <= y < game.board.height and game.legal(state)[y * width + x]):
            raise self._fault(f"played the illegal move {x},{y} on {game.board}")
        self._known = [*stones, _Stone(x, y, _OWN)]
        return y * width + x

    def _send_position(self, game: Game, stones: list[_Stone]) -> None:
        """Ask for a move: with the last stone alone if it knows the rest, else with the board."""
        if self._known:
            time.sleep(_PAUSE)
        if stones and stones[:-1] == self._known and stones[-1].owner == _OPPONENT:
            self._program.send(f"TURN {stones[-1].x},{stones[-1].y}")
            return
        if self._known:
            self._program.send("RESTART")
            if not self._await(re.compile("OK|UNKNOWN.*"), "RESTART")[0].startswith("OK"):
                self._start(game)
        lines = [f"{x},{y},{owner}" for x, y, owner in stones]
        self._program.send(*(["BOARD", *lines, "DONE"] if stones else ["BEGIN"]))

    def _await(self, answer: re.Pattern[str], request: str) -> re.Match[str]:
        """Return the first line that is an `answer`. Remarks such as MESSAGE are skipped."""
        for line in self._answers(request):
            if match := answer.fullmatch(line.upper()):
                return match
            refused = line.upper().startswith("UNKNOWN") and answer is not _MOVE  # INFO may be
            if refused or line.upper().startswith("ERROR"):
                raise self._fault(f"refused {request}: {clip(line, 120)}")
        raise AssertionError("the answers end only with an error")


def _stones(game: Game, state: Array, moves: list[int]) -> list[_Stone]:
    """List the stones that were set up, if any, and then those of `moves` in their order."""
    cells = game.stones(state).ravel()
    own_stone = 1 + game.to_move(state)
    set_up = sorted(set(np.flatnonzero(cells).tolist()) - set(moves))
    width = game.board.width
    return [
        _Stone(cell % width, cell // width, _OWN if cells[cell] == own_stone else _OPPONENT)
        for cell in set_up + moves
    ]
