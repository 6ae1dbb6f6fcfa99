"""What a learner tells the rest of azero about itself, without importing torch."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import Field

from azero.agents.agent import Agent
from azero.base.catalog import LEARNERS
from azero.base.errors import InputError
from azero.base.settings import Follows, NoEffect, Settings, Texts, Trait
from azero.games.catalog import GameConfig
from azero.games.game import Game
from azero.games.rules import require_duel
from azero.inference.settings import Device
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.search.settings import USUAL_EXPLORATION, PlayRules


def without_network(*only: str) -> NoEffect:
    """Return the mark of keys that need a network, which a learner with its own player lacks."""
    return NoEffect("on learner={0.learner}", lambda run: run.kind and run.kind.player, only)


class LearnerSettings(Settings):
    """What every learner may read. Each derives its own settings from these."""

    game: GameConfig = GameConfig()
    boards: Annotated[Texts, Follows("the game")] = Field(default=[])
    """Boards, such as [3x3,8x8k5]. One network learns them all."""
    seed: int = Field(default=0, ge=0)
    """Every random choice derives from it."""
    device: Annotated[Device, Trait.FREE, Follows("the machine")] = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    net: Annotated[NetConfig, without_network()] = NetConfig()

    learns_model: ClassVar[bool] = False
    """Whether its network has a model of the game, as MuZero's does."""

    def check(self, games: Sequence[Game]) -> None:
        """Refuse games or settings that the learner cannot work with."""

    def tower_for(self, games: Sequence[Game]) -> NetConfig:
        """Return a network with the defaults of `net.blocks` and `net.channels`."""
        return NetConfig()

    def judging_search(self) -> PlayRules:
        """Return the search of the gate and the closing table: too short to soften or to keep."""
        return PlayRules(softening=1.0, rules_of_thumb=True, keep_tree=False, **USUAL_EXPLORATION)

    def judged_boards(self) -> list[str]:
        """Return the boards that the run's players are judged on."""
        return self.boards


def require_one_duel(learner: str, games: Sequence[Game]) -> None:
    """Refuse what a learner without search cannot learn."""
    if len(games) > 1:
        raise InputError(f"learner={learner} learns one board. List only one in boards.")
    require_duel(games[0], f"learner={learner}", "Use learner=alphazero.")


@dataclass(frozen=True)
class LearnerKind:
    """The entry of a learner in the catalogue."""

    learner: str
    """Its Learner class, as `module:Class`."""
    settings: type[LearnerSettings]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Its own defaults for keys that it shares with others, by dotted key."""
    player: Callable[[Checkpoint], Agent] | None = None
    """What plays its checkpoints. None: they hold a `net`, which searches, on any board."""
    searcher: str = "azero.agents.network:NetworkAgent"
    """Without a `player`: the class that searches with its checkpoints."""
    head_start: str = ""
    """A function, as `module:name`, that lets the workers compile while the run is set up."""
    has_own_goal: bool = False
    """Whether `budget.until_perfect` waits for a goal of its own, which needs no solver."""
    extra: str = ""
    """The extra of azero that it needs."""


def learner_kinds() -> dict[str, LearnerKind]:
    return {name: pkgutil.resolve_name(entry) for name, entry in LEARNERS.items()}
