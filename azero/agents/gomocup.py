"""`engine:COMMAND`: an outside program, spoken to over the Gomocup protocol."""

import re
import time
from typing import NamedTuple

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent
from azero.agents.program import Program, split_command
from azero.base.arrays import Array
from azero.base.cancel import Cancelled
from azero.base.errors import InputError, clip
from azero.base.machine import START_SECONDS
from azero.base.seeds import Rng
from azero.base.settings import Auto, Settings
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


class EngineConfig(Settings):
    """The limits that outside engines are given."""

    turn_ms: int = Field(default=1000, ge=0, le=86_400_000)
    """Milliseconds per move (INFO timeout_turn). 0: as fast as it can. GTP engines are not told."""
    nodes: Auto[int] = Field(default=None, ge=1)
    """Nodes per move (INFO max_node), for engines that know it. auto: no limit."""
    grace_seconds: float = Field(default=10.0, gt=0, le=86_400)
    """An engine that is silent for this long beyond its time counts as hung."""


def speaks_gomocup(game: Game) -> bool:
    """Tell whether the protocol can play a game: k in a row, with stones that do not fall."""
    return isinstance(game, InARow) and not game.drop


class EngineError(InputError):
    """An engine crashed, hung or broke the rules."""


class EngineAgent(Agent):
    """Runs the command, and relays positions to it."""

    repeatable = False
    one_game_at_a_time = True
    _program: Program
    """It exists while `_game` is set."""

    def __init__(self, command: str, config: EngineConfig) -> None:
        self.command, self.config = command, config
        self._arguments = split_command(command)
        self._game: Game | None = None
        self._known: list[_Stone] = []
        """The stones on the engine's own board."""

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        if history is None:
            history = np.empty((len(states), 0), np.int16)
        lines = [moves[moves >= 0].tolist() for moves in history]
        try:
            if self._game is not game:
                self._start(game)
            return np.array([self._move(game, *pair) for pair in zip(states, lines, strict=True)])
        except Cancelled:
            self.close()  # its late answer would pass for the next one
            raise

    def close(self) -> None:
        if self._game is not None:
            self._game = None
            self._program.end("END")
            del self._program

    def _start(self, game: Game) -> None:
        self.close()
        environment = {START_SECONDS: str(0.8 * self.config.grace_seconds)}
        try:
            self._program = Program(self._arguments, environment)
        except OSError as error:
            raise self._fault(f"could not be started: {error.strerror}") from None
        self._game, self._known = game, []
        send, width, height = self._program.send, game.board.width, game.board.height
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
        width, height = game.board.width, game.board.height
        if not (0 <= x < width and 0 <= y < height and game.legal(state)[y * width + x]):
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
        patience = self.config.turn_ms / 1000 + self.config.grace_seconds
        program, deadline = self._program, time.monotonic() + patience
        while True:
            try:
                line = program.receive(deadline)
            except EOFError:
                raise self._fault(f"crashed or quit on {request}{program.last_words()}") from None
            except TimeoutError:
                raise self._fault(
                    f"hung: no answer to {request} within {patience:g} s{program.last_words()}. "
                    "If it is only slow, raise engine.grace_seconds"
                ) from None
            if found := answer.fullmatch(line.upper()):
                return found
            refused = line.upper().startswith("UNKNOWN") and answer is not _MOVE  # INFO may be
            if refused or line.upper().startswith("ERROR"):
                raise self._fault(f"refused {request}: {clip(line, 120)}")

    def _fault(self, what: str) -> EngineError:
        self.close()
        return EngineError(f"engine:{self.command} {what}.")


def _stones(game: Game, state: Array, moves: list[int]) -> list[_Stone]:
    """List the stones that were set up, if any, and then those of `moves` in their order."""
    cells, own = game.stones(state).ravel(), 1 + game.to_move(state)
    set_up = sorted(set(np.flatnonzero(cells).tolist()) - set(moves))
    width = game.board.width
    return [
        _Stone(cell % width, cell // width, _OWN if cells[cell] == own else _OPPONENT)
        for cell in set_up + moves
    ]
