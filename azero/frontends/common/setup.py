"""One game on one board, and the players on offer there."""

from collections.abc import Mapping
from functools import cached_property

from azero.agents.specs import AgentFactory, Spec, read_spec
from azero.base.errors import InputError, clip
from azero.frontends.common.player import Group, Player
from azero.frontends.common.shipped import shipped_for, strengths
from azero.games.notation import Notation

_ALL_ROUNDER, _FOR_SLOW_GAMES = "mcts:400", "mcts:20"
_BASELINES = ("random", "rules", "minimax:2", "minimax:4", "minimax", _ALL_ROUNDER, "mcts:2000")


class Setup:
    """Its players are known by id: a built-in one by its spec, the user's by `own`'s keys."""

    def __init__(self, factory: AgentFactory, own: Mapping[str, Spec]) -> None:
        self.factory, self.game, self.label = factory, factory.games[0], factory.game.label
        self.notation = Notation(self.game)
        self.own: dict[str, Player] = {}
        """The players that the command line named, whether or not they can play here."""
        for key, spec in own.items():
            opponent = next((other for name, other in own.items() if name != key), None)
            self.own[key] = Player(spec, "own", self.game, factory, opponent)
        self._networks = shipped_for(self.label, self.game.board)
        self._plain = _FOR_SLOW_GAMES if self.game.steps_slowly else _ALL_ROUNDER
        self.default = [*self._networks, self._plain][0]
        """The id of the opponent for someone who names none."""

    @cached_property
    def players(self) -> dict[str, Player]:
        """The user's own players, then the shipped networks, then the baselines."""
        own = {key: player for key, player in self.own.items() if self._suits(player.spec)}
        shipped = [spec for name in self._networks for spec in strengths(name)]
        baselines = [text for text in _BASELINES if text != "minimax" or self.game.solvable]
        if not self.game.is_duel or self.game.steps_slowly:
            baselines = ["random", "rules", self._plain, _ALL_ROUNDER]
        return (
            own
            | self._by_name(shipped, "shipped")
            | self._by_name([read_spec(text) for text in baselines], "baseline")
        )

    @property
    def adviser(self) -> str:
        """The id of whoever gives hints by default: one of the user's players, if it can."""
        able = (key for key, player in self.players.items() if key in self.own and player.advises)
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
            return not spec.needs_gomocup or self.game.speaks_gomocup
        about = spec.checkpoint.about
        knows_board = about.network is not None or str(self.game.board) in about.boards
        return about.game.label == self.label and knows_board
