"""The player behind `azero engine`: its settings, and its moves on whatever board is asked for."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import read_spec
from azero.base.arrays import stream
from azero.base.errors import InputError
from azero.base.settings import Auto, Trait
from azero.frontends.common.thinking import Ponder, Pondering, warm_up
from azero.frontends.gomocup.client import OWN, Grid
from azero.frontends.gomocup.protocol import GOMOKU
from azero.games.board import MAX_SIDE, Board
from azero.games.in_a_row.kernels import PLAYER
from azero.games.in_a_row.rules import InARow
from azero.inference.settings import Device


class EngineSettings(PlayerSettings):
    """Who plays, and to what line length."""

    protocol: Literal["gomocup", "gtp", "uci"] = "gomocup"
    """gomocup, gtp or uci. Each has keys of its own."""
    player: Annotated[str, Trait.PLAYERS] = "gomoku15"
    """A player spec. It searches by the clock, unless it ends in a number, as gomoku15:400 does."""
    k: Auto[int] = Field(default=None, ge=2, le=MAX_SIDE)
    """The stones in a row that win. auto: the checkpoint's for the board's size, else 5."""
    ponder: Ponder = False
    """Search on the opponent's time too."""
    device: Device = "cpu"
    """Where the network runs: cpu, auto, mps, cuda or cuda:N. A single game seldom fills a GPU."""


class EnginePlayer:
    """A player that keeps its network and its tree from move to move."""

    installed: ClassVar["EnginePlayer | None"] = None
    """The one of this process."""

    def __init__(self, settings: EngineSettings) -> None:
        if settings.protocol != "gomocup":
            raise InputError(
                "a settings file cannot choose the protocol. "
                f"Type protocol={settings.protocol} on the command line."
            )
        self._settings = settings
        self._spec = read_spec(settings.player)
        if self._spec.kind == "engine":
            raise InputError(f"{self._spec.text} is an engine already. Run its command directly.")
        self._factory = AgentFactory([self._spec], settings, [])
        if self._factory.game.label != InARow.name:
            raise InputError(
                f"the Gomocup protocol is for in_a_row, not {self._factory.game.label}. "
                "Use a player of that game, as in player=gomoku15, or add protocol=gtp. For chess, "
                "add protocol=uci"
            )
        self._seat: tuple[InARow, Agent] | None = None
        self._pondering = Pondering(settings.ponder)

    @classmethod
    def install(cls, settings: EngineSettings) -> None:
        cls.installed = cls(settings)

    def line_length(self, size: Board) -> int:
        """Return `k` for a board size. Refuse a size that cannot be played."""
        trained = [game.board for game in self._factory.games] if self._spec.checkpoint else []
        trained_k = next((board.k for board in trained if replace(board, k=None) == size), None)
        k = self._settings.k or trained_k or GOMOKU
        if k > max(size.width, size.height):
            raise InputError(
                f"a line of {k} does not fit on {size}. Use a larger board, or start azero with "
                f"k={max(size.width, size.height)}"
            )
        return k

    def warm_up(self, size: Board) -> None:
        """Load and compile all that a move on this board size needs."""
        board = replace(size, k=self.line_length(size))
        self._pondering.stop()
        game, agent = self._seated(board)
        warm_up(agent, game, timed=True)

    def move(self, grid: Grid, deadline: float | None) -> int:
        """Return the cell to play in an unfinished game. Whoever has fewer stones moved second."""
        self._pondering.stop()
        game, agent = self._seated(grid.board)
        states = game.start_batch(1)
        is_mine = np.array(list(grid.stones.values())) == OWN
        second = states[0, PLAYER] = int(2 * is_mine.sum() < len(is_mine))
        states[0, list(grid.stones)] = np.where(is_mine, 1 + second, 2 - second)
        rng = stream(self._settings.seed, states.tobytes().hex())
        if deadline is None:
            return int(agent.act(game, states, rng)[0])
        cell = int(agent.act_by(deadline, game, states, rng)[0])
        self._pondering.start(agent, game)
        return cell

    def _seated(self, board: Board) -> tuple[InARow, Agent]:
        if self._seat is None or self._seat[0].board != board:
            game = InARow(board)
            self._seat = game, self._factory.agent(self._spec, game)
        return self._seat
