"""The player behind the GTP engine, with its settings and its clock."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field

from azero.agents.counting import agreed_count, capture_before_passing, dead_stones_decide
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings, PlayerSpec
from azero.agents.spec import read_spec
from azero.base.arrays import Array, stream
from azero.base.errors import InputError
from azero.frontends.common.players import shipped_for
from azero.frontends.common.thinking import Ponder, Pondering, warm_up
from azero.games.board import Board, largest_board
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.games.go.rules import Go
from azero.games.notation import Notation
from azero.games.rules import require_duel
from azero.inference.settings import Device


class GtpSettings(PlayerSettings):
    """Who plays. The game is the checkpoint's, or else Go."""

    protocol: Literal["gtp"] = "gtp"
    """gomocup, gtp or uci. Each has keys of its own."""
    player: PlayerSpec = Field(default=None, min_length=1)
    """A player spec, by default the game's shipped network. It searches by the clock, unless it
    ends in a number, as runs/go:400 does."""
    board: str | None = None
    """The board until the client names one. By default the largest that the player learned."""
    ponder: Ponder = False
    """Search on the opponent's time too."""
    device: Device = "cpu"
    """Where the network runs: cpu, auto, mps, cuda or cuda:N. A single game seldom fills a GPU."""


UNTIMED_SECONDS = 1.0
"""The thinking time where the client sets no limit."""
_RESERVE = 1.0
"""Seconds that stay untouched where nothing follows the main time."""


class Clock:
    """Counts down itself between the client's reports."""

    def __init__(self, main: float = 0, period: float = 1, stones: int = 0) -> None:
        """A period without stones is GTP's way to say that there is no limit."""
        self._main = main
        self._period = period
        self._period_stones = stones
        self._has_limit = stones > 0 or period == 0
        self.restart()

    def restart(self) -> None:
        self.report(self._main, 0, limited=self._has_limit)

    def report(self, left: float, stones: int, limited: bool = True) -> None:
        """Take in `time_left`. No stones means main time."""
        self._left = left
        self._stones = stones
        self._limited = limited
        if not stones and left <= 0 and self._period_stones:
            self._left = self._period + left
            self._stones = self._period_stones

    def spend(self, seconds: float) -> None:
        if self._stones == 1:  # a new period, whose length only `time_settings` tells
            self.report(0, 0, limited=self._period_stones > 0)
        else:
            self.report(self._left - seconds, max(0, self._stones - 1), self._limited)

    def allowance(self, moves_ahead: int) -> float:
        """Return the seconds for this move. The margins cover the pipes and a busy machine."""
        if not self._limited:
            return UNTIMED_SECONDS
        if self._stones:
            share = self._left / self._stones
        elif self._period_stones:
            share = self._left / moves_ahead + self._period / self._period_stones
        else:
            share = (self._left - _RESERVE) / moves_ahead
        return max(0, 0.5 * share, 0.9 * share - 0.15)


class GtpPlayer:
    """Keeps its network and its tree from move to move."""

    def __init__(self, settings: GtpSettings) -> None:
        self._spec = read_spec(settings.player or _shipped_player(settings))
        self._rng = stream(settings.seed, "gtp")
        self.pondering = Pondering(settings.ponder)
        self._counter = ThreadPoolExecutor(1)
        """Counts the board, so that a move need not wait for a slow count."""
        if self._spec.kind == "engine":
            raise InputError(f"{self._spec.text} is an engine already. Run its command directly.")
        if not (settings.game.chosen or self._spec.checkpoint):
            settings = settings.changed(game=settings.game.changed(name="go").model_dump())
        known = AgentFactory([self._spec], settings, [settings.board] if settings.board else [])
        require_duel(known.games[0], "GTP", "Choose another game.")
        if not Notation(known.games[0]).fixed:
            raise InputError(f"GTP cannot name the moves of {known.games[0].name}. Choose another.")
        self._settings = settings.changed(game=known.game.model_dump())
        self.change_board(largest_board([str(game.board) for game in known.games]))

    def game_on(self, board: str) -> Game:
        """Return its game on another board."""
        return make_games(self._settings.game, [board])[0]

    def change_board(self, board: str) -> None:
        """Go to another board, and load all that a move needs, off the clock."""
        factory = AgentFactory([self._spec], self._settings, [board])
        game = factory.games[0]
        agent = factory.agent(self._spec, game)
        warm_up(agent, game, timed=not self._spec.names_simulations)
        self.game, self.agent = game, agent
        self._counting_seconds = _time_a_count(game.board) if isinstance(game, Go) else 0.0

    def move(self, state: Array, deadline: float, cleanup: bool = False) -> int:
        """Return the action for an open state. In a `cleanup`, capture every dead stone."""
        game = self.game
        seconds = max(0, deadline - time.monotonic())
        question = (game, state[None], self._rng)
        timed = not self._spec.names_simulations
        if timed:
            may_pass = isinstance(game, Go) and game.tactics(state[None]).moves[0, game.pass_action]
            for_count = min(self._counting_seconds, seconds / 2) if may_pass else 0
            action = int(self.agent.act_by(deadline - for_count, *question)[0])
        else:
            action = int(self.agent.act(*question)[0])
        if not (isinstance(game, Go) and action == game.pass_action):
            return action
        if cleanup:
            return capture_before_passing(game, state, at_any_risk=True)
        checked = self._counter.submit(_capture_or_pass, game, state)
        try:
            return checked.result(max(0, deadline - time.monotonic()) if timed else None)
        except TimeoutError:
            return action


def _capture_or_pass(game: Go, state: Array) -> int:
    must_capture = dead_stones_decide(game, state)
    return capture_before_passing(game, state) if must_capture else game.pass_action


@cache
def _time_a_count(board: Board) -> float:
    """Compile the count, and return how long it usually takes."""
    game = Go(board)
    agreed_count(game, game.start())
    began = time.monotonic()
    agreed_count(game, game.set_up(np.arange(game.board.cells) == 0, 1))
    return 3 * (time.monotonic() - began)


def _shipped_player(settings: GtpSettings) -> str:
    label = settings.game.label if settings.game.chosen else "go"
    if not (names := shipped_for(label)):
        raise InputError(f"no network for {label} is shipped. Name one, as in player=runs/NAME")
    return names[0]
