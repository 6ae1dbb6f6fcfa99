"""AlphaZero for research and teaching.

The names in `__all__`, and those of `azero.envs`, are the public Python interface. All else is
private. They load on first use, so that importing azero stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from azero.games.board import Board
    from azero.games.checker import BrokenGameError, check_game
    from azero.games.game import Game, Symmetry
    from azero.training.loss import Batch, PolicyValueLoss

__all__ = ["Batch", "Board", "BrokenGameError", "Game", "PolicyValueLoss", "Symmetry", "check_game"]

_HOMES = {
    "Batch": "training.loss",
    "Board": "games.board",
    "BrokenGameError": "games.checker",
    "Game": "games.game",
    "PolicyValueLoss": "training.loss",
    "Symmetry": "games.game",
    "check_game": "games.checker",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'azero' has no attribute '{name}'")
    return getattr(importlib.import_module(f"azero.{_HOMES[name]}"), name)
