"""The players on offer for one game on one board."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from azero.agents.agent import Agent
from azero.agents.factory import AgentFactory, speaks
from azero.agents.spec import DEFAULT_SIMULATIONS, Spec, read_spec
from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.game import Game
from azero.games.notation import Notation
from azero.net.checkpoint import Checkpoint, shipped

Group = Literal["own", "reviewed", "shipped", "baseline"]
_REASONING = ("checkpoint", "untrained", "minimax", "mcts")


@dataclass(frozen=True, eq=False)
class Player:
    """A spec, with the game that it plays and the settings that it plays by."""

    spec: Spec
    group: Group
    """Where it comes from: the command line, a saved game, or azero itself."""
    game: Game
    factory: AgentFactory
    opponent: Spec | None = None
    """Lends its architecture to `untrained`."""

    @property
    def name(self) -> str:
        return self.spec.text

    @property
    def search(self) -> str:
        """A network's simulations and aids, in words. Empty for other players."""
        return self.factory.describe(self.spec, self.opponent)

    @property
    def advises(self) -> bool:
        """Whether it can say why it moves."""
        return self.spec.kind in _REASONING

    @cached_property
    def without_search(self) -> "Player":
        return replace(self, spec=self.spec.searching(0))

    def new_agent(self) -> Agent:
        """Return an Agent, or refuse a player that cannot play this game and board."""
        return self.factory.agent(self.spec, self.game, self.opponent)


def shipped_for(label: str, board: Board | None = None) -> list[str]:
    """Name a game's shipped networks, with the best for `board` first, or else the smallest."""

    def distance(name: str) -> tuple[float, ...]:
        home = Board.parse(home_board(name))
        if board is None:
            return (home.cells,)
        unknown = str(board) not in _load(name).about.boards
        return unknown, abs((home.k or 0) - (board.k or 0)), abs(math.log(home.cells / board.cells))

    names = [name for name in shipped() if _load(name).about.game.label == label]
    return sorted(names, key=distance)


def home_board(name: str) -> str:
    """Return the board that a shipped network is named for. It may have learnt others too."""
    return _load(name).about.boards[0]


def strengths(name: str) -> list[Spec]:
    """Return a shipped network without search, with the usual one, and with a long one."""
    texts = {0: f"{name}:0", DEFAULT_SIMULATIONS: name, 800: f"{name}:800"}
    return [Spec(text, "checkpoint", n, _load(name), source=name) for n, text in texts.items()]


@cache
def _load(name: str) -> Checkpoint:
    return Checkpoint.load(shipped()[name])


_ALL_ROUNDER, _FOR_SLOW_GAMES = "mcts:400", "mcts:20"
_BASELINES = ("random", "rules", "minimax:2", "minimax:4", "minimax", _ALL_ROUNDER, "mcts:2000")


class Setup:
    """Its players are known by id: a built-in one by its spec, the user's by `named`'s keys."""

    def __init__(self, factory: AgentFactory, named: Mapping[str, Spec]) -> None:
        self.factory = factory
        self.game = factory.games[0]
        self.label = factory.game.label
        self.notation = Notation(self.game)
        self.named: dict[str, Player] = {}
        """The players that the command line named, whether or not they can play here."""
        for key, spec in named.items():
            opponent = next((other for name, other in named.items() if name != key), None)
            self.named[key] = Player(spec, "own", self.game, factory, opponent)
        self._networks = shipped_for(self.label, self.game.board)
        self._plain = _FOR_SLOW_GAMES if self.game.steps_slowly else _ALL_ROUNDER
        self.default = [*self._networks, self._plain][0]
        """The id of the opponent for someone who names none."""

    @cached_property
    def players(self) -> dict[str, Player]:
        """The user's own players, then the shipped networks, then the baselines."""
        named = {key: player for key, player in self.named.items() if self._suits(player.spec)}
        shipped = [spec for name in self._networks for spec in strengths(name)]
        baselines = [text for text in _BASELINES if text != "minimax" or self.game.solvable]
        if not self.game.is_duel or self.game.steps_slowly:
            baselines = ["random", "rules", self._plain, _ALL_ROUNDER]
        networks = self._by_name(shipped, "shipped")
        return named | networks | self._by_name(list(map(read_spec, baselines)), "baseline")

    @property
    def adviser(self) -> str:
        """The id of whoever gives hints by default: one of the user's players, if it can."""
        able = (key for key, player in self.players.items() if key in self.named and player.advises)
        return next(able, self.default)

    def player(self, key: str) -> Player:
        """Look a player up. The id is never read as a spec."""
        if key not in self.players:
            raise InputError(f"the player '{clip(key)}' is not on offer for this game and board.")
        return self.players[key]

    def _by_name(self, specs: list[Spec], group: Group) -> dict[str, Player]:
        return {spec.text: Player(spec, group, self.game, self.factory) for spec in specs}

    def _suits(self, spec: Spec) -> bool:
        if spec.checkpoint is None:
            return not spec.protocol or speaks(spec, self.game)
        about = spec.checkpoint.about
        knows_board = about.network is not None or str(self.game.board) in about.boards
        return about.game.label == self.label and knows_board
