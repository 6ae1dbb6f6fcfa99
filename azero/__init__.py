"""AlphaZero for research and teaching.

The names in `__all__`, and those of `azero.envs`, are the public Python interface. All else is
private. They load on first use, so that importing azero stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from azero.agents.agent import Agent
    from azero.api.matches import play_match
    from azero.api.player import Evaluation, Player, load_player
    from azero.api.training import TrainConfig, train
    from azero.arena.results import MatchResult
    from azero.base.errors import AzeroError, InputError
    from azero.games.board import Board
    from azero.games.checker import BrokenGameError, check_game
    from azero.games.game import Game, Symmetry
    from azero.training.loss import Batch, PolicyValueLoss

__all__ = [
    "Agent",
    "AzeroError",
    "Batch",
    "Board",
    "BrokenGameError",
    "Evaluation",
    "Game",
    "InputError",
    "MatchResult",
    "Player",
    "PolicyValueLoss",
    "Symmetry",
    "TrainConfig",
    "check_game",
    "load_player",
    "play_match",
    "train",
]

_HOMES = {
    "agents.agent": ["Agent"],
    "api.matches": ["play_match"],
    "api.player": ["Evaluation", "Player", "load_player"],
    "api.training": ["TrainConfig", "train"],
    "arena.results": ["MatchResult"],
    "base.errors": ["AzeroError", "InputError"],
    "games.board": ["Board"],
    "games.checker": ["BrokenGameError", "check_game"],
    "games.game": ["Game", "Symmetry"],
    "training.loss": ["Batch", "PolicyValueLoss"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"azero.{home}"), name)
    raise AttributeError(f"module 'azero' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
