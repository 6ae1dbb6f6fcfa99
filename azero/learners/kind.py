"""What a learner tells the rest of azero about itself, without importing torch."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from azero.agents.agent import Agent
from azero.base.catalog import LEARNERS
from azero.base.settings import Settings, Texts
from azero.games.catalog import GameConfig
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.settings import Device, NetConfig


class LearnerSettings(Settings):
    """What every learner may read. Each derives its own settings from these."""

    game: GameConfig = GameConfig()
    boards: Texts = Field(default=[])
    """Boards, such as [3x3,8x8k5]. One network learns them all."""
    seed: int = Field(default=0, ge=0)
    """Every random choice derives from it."""
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    net: NetConfig = NetConfig()


def _nothing_automatic(config: Any, games: Sequence[Game]) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class LearnerKind:
    """The entry of a learner in the catalogue."""

    learner: str
    """Its Learner class, as `module:Class`."""
    settings: type[LearnerSettings]
    reads: tuple[str, ...]
    """The keys that it heeds, or how they start. Other learners' keys draw a warning."""
    player: Callable[[Checkpoint], Agent] | None = None
    """What plays its checkpoints. None: they hold a `net`, which searches, on any board."""
    searcher: str = "azero.agents.network:NetworkAgent"
    """Without a `player`: the class that searches with its checkpoints."""
    automatic: Callable[[Any, Sequence[Game]], dict[str, Any]] = _nothing_automatic
    """From a new run's settings and games to the values of its keys that are `auto`."""
    dependent: Callable[[Any], dict[str, Any]] | None = None
    """From the settings alone to those defaults that depend on other keys."""
    extra: str = ""
    """The extra of azero that it needs."""


def learner_kinds() -> dict[str, LearnerKind]:
    """Return the built-in learners, by name."""
    return {name: pkgutil.resolve_name(entry) for name, entry in LEARNERS.items()}
