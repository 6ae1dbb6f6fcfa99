"""The player behind `azero engine protocol=uci`: its settings, its searches and its `info`."""

import time
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent
from azero.agents.factory import AgentFactory
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings, PlayerSpec
from azero.agents.spec import read_spec
from azero.base.arrays import Array, stream
from azero.base.errors import InputError, clip
from azero.frontends.common.thinking import warm_up
from azero.frontends.uci.limits import Limits, depth_of
from azero.games.board import Board
from azero.games.catalog import GameConfig, make_games
from azero.games.chess.rules import Chess
from azero.games.notation import Notation
from azero.inference.settings import Device
from azero.search.result import SearchResult
from azero.search.search import Trees

_INFO_SECONDS = 0.5
_PAWN_VALUE = 0.25
"""About what the network makes of one pawn more. Scores in centipawns are scaled by it."""
_MOST_CENTIPAWNS = 9999


class UciSettings(PlayerSettings):
    """Who plays."""

    protocol: Literal["uci"] = "uci"
    """gomocup, gtp or uci. Each has keys of its own."""
    player: PlayerSpec = Field(default="chess", min_length=1)
    """A player spec. It searches by the clock, unless it ends in a number, as chess:800 does."""
    board: str = "8x8"
    """The board until the client sets UCI_Variant."""
    device: Device = "cpu"
    """Where the network runs: cpu, auto, mps, cuda or cuda:N. A single game seldom fills a GPU."""


class UciPlayer:
    """Keeps its network and its tree from move to move."""

    def __init__(self, settings: UciSettings, say: Callable[[str], None]) -> None:
        self._spec = read_spec(settings.player or Chess.name)
        if self._spec.kind == "engine":
            raise InputError(f"{self._spec.text} is an engine already. Run its command directly.")
        if not (settings.game.chosen or self._spec.checkpoint):
            settings = settings.model_copy(update={"game": GameConfig(name=Chess.name)})
        self._factory = AgentFactory(
            [self._spec], settings, [] if self._spec.checkpoint else ["8x8"]
        )
        if self._factory.game.label != Chess.name:
            raise InputError(
                f"UCI is for chess, not {self._factory.game.label}. Use a player of that game, "
                "as in player=chess, or add protocol=gtp"
            )
        self._say = say
        self._seed = settings.seed
        self._timed = not self._spec.names_simulations
        self.seat(Board.parse(settings.board))

    def seat(self, board: Board) -> None:
        """Go over to a board."""
        game = make_games(self._factory.game, [str(board)])[0]
        assert isinstance(game, Chess)
        self._agent: Agent = self._factory.agent(self._spec, game)
        self.game = game
        self._notation = Notation(game)

    def warm_up(self) -> None:
        """Load and compile all that a move needs."""
        self.game.read_set_up(self.game.write_set_up(self.game.start()))
        warm_up(self._agent, self.game, self._timed)

    def think(self, state: Array, limits: Limits) -> list[str]:
        """Return the play that it expects in an open state, which starts with its move."""
        agent = self._agent
        allowed = list(dict.fromkeys(self._search_move(state, name) for name in limits.moves))
        if type(agent) is NetworkAgent and agent.simulations:
            return self._search(agent, state, limits, allowed)
        rng = stream(self._seed, state.tobytes().hex())
        action = int(agent.act(self.game, state[None], rng)[0])
        if allowed and action not in allowed:
            action = allowed[0]
        return [self._notation.name(state, action)]

    def _search_move(self, state: Array, name: str) -> int:
        try:
            return self._notation.read_move(state, name)
        except InputError as error:
            raise InputError(f"searchmoves: cannot play '{clip(name, 20)}': {error}.") from None

    def _search(
        self, agent: NetworkAgent, state: Array, limits: Limits, allowed: list[int]
    ) -> list[str]:
        trees = agent.open_search(self.game, state, self._timed, limits.is_open_ended, allowed)
        next_info = limits.began + _INFO_SECONDS
        while not limits.is_due(self._timed):
            if limits.simulations < np.inf and not limits.is_open_ended:
                trees.cut_to(int(limits.simulations))
            if not trees.simulate():
                break
            if time.monotonic() >= next_info:
                self._report(agent, state, trees, trees.conclude(None), limits)
                next_info = time.monotonic() + _INFO_SECONDS
        result = trees.conclude(None)
        agent.keep(self.game, result, self._timed)
        return self._report(agent, state, trees, result, limits)

    def _report(
        self, agent: NetworkAgent, state: Array, trees: Trees, result: SearchResult, limits: Limits
    ) -> list[str]:
        """Send an `info` line, and return its moves."""
        root = result.roots[0]
        line = agent.line_after(self.game, state, root, int(result.actions[0]))
        names = self._notation.names_of(line, state)
        seconds = max(time.monotonic() - limits.began, 1e-3)
        new = int(trees.new_simulations()[0])
        score = self._score(state, line, float(result.values[0]), root.proven)
        self._say(
            f"info depth {depth_of(root.visits - 1)} seldepth {len(line)} score {score} "
            f"nodes {new} nps {round(new / seconds)} time {round(1000 * seconds)} "
            f"pv {' '.join(names)}"
        )
        return names

    def _score(self, state: Array, line: list[int], value: float, proven: bool) -> str:
        for action in line if proven else []:
            state = self.game.step(state, action)
        if value and self.game.result(state):
            return f"mate {int(np.sign(value)) * ((len(line) + 1) // 2)}"
        pawns = (1 / _PAWN_VALUE - 1) * value / max(1e-6, 1 - abs(value))
        return f"cp {round(np.clip(100 * pawns, -_MOST_CENTIPAWNS, _MOST_CENTIPAWNS))}"
