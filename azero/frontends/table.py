"""One game on one board, and the players who can sit down to it."""

from collections.abc import Mapping
from functools import cached_property

from azero.agents.specs import Roster, Spec, read_spec
from azero.frontends.networks import shipped_for, strengths
from azero.games.notation import Notation

_ALL_ROUNDER = "mcts:400"
_BASELINES = ("random", "rules", "minimax:2", "minimax:4", "minimax", _ALL_ROUNDER, "mcts:2000")
_REASONING = ("checkpoint", "untrained", "minimax", "mcts")


class Table:
    """Its players are known by id: a built-in one by its spec, the user's by `own`'s keys."""

    def __init__(self, roster: Roster, own: Mapping[str, Spec]) -> None:
        self.roster, self.game, self.label = roster, roster.games[0], roster.game.label
        self.notation = Notation(self.game)
        self.own = {key: spec for key, spec in own.items() if self._suits(spec)}
        self._networks = shipped_for(self.label, self.game.board)
        self.default = [*self._networks, _ALL_ROUNDER][0]
        """The id of the opponent for someone who names none."""

    @cached_property
    def players(self) -> dict[str, Spec]:
        """The user's own players, then the shipped networks, then the baselines."""
        specs = [spec for name in self._networks for spec in strengths(name)]
        specs += [read_spec(text) for text in _BASELINES if text != "minimax" or self.game.solvable]
        return self.own | {spec.text: spec for spec in specs}

    @property
    def advisers(self) -> list[str]:
        """The ids of the players that can say why they move."""
        return [key for key, spec in self.players.items() if spec.kind in _REASONING]

    @property
    def favourite(self) -> str:
        """The id of the default adviser: one of the user's players, if it can be one."""
        return next((key for key in self.advisers if key in self.own), self.default)

    def _suits(self, spec: Spec) -> bool:
        if spec.checkpoint is None:
            return spec.kind != "engine" or self.game.speaks_gomocup
        about = spec.checkpoint.about
        knows_board = about.network is not None or str(self.game.board) in about.boards
        return about.game.label == self.label and knows_board
