"""A player that is on offer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from azero.agents.agent import Agent
from azero.agents.specs import AgentFactory, Spec
from azero.games.game import Game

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
        """The spec as it was typed."""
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
        """Its network alone."""
        return replace(self, spec=self.spec.searching(0))

    def new_agent(self) -> Agent:
        """Return an Agent, or refuse a player that cannot play this game and board."""
        return self.factory.agent(self.spec, self.game, self.opponent)
