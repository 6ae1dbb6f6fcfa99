"""AlphaZero for research and teaching.

The names in `__all__`, and those of `azero.envs`, are the public Python interface. All else is
private. They load on first use, so that importing azero stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from azero.agents.agent import Agent as Agent
    from azero.api.heatmap import Heatmap as Heatmap
    from azero.api.matches import play_match as play_match
    from azero.api.matches import rate as rate
    from azero.api.player import Evaluation as Evaluation
    from azero.api.player import Player as Player
    from azero.api.player import load_network as load_network
    from azero.api.player import load_player as load_player
    from azero.api.positions import Position as Position
    from azero.api.positions import read_positions as read_positions
    from azero.api.runs import Run as Run
    from azero.api.runs import load_run as load_run
    from azero.api.search_tree import SearchTree as SearchTree
    from azero.api.training import TrainConfig as TrainConfig
    from azero.api.training import load_experiment as load_experiment
    from azero.api.training import train as train
    from azero.arena.results import MatchResult as MatchResult
    from azero.base.errors import AzeroError as AzeroError
    from azero.base.errors import InputError as InputError
    from azero.base.jit import kernel as kernel
    from azero.games.board import Board as Board
    from azero.games.checking import BrokenGameError as BrokenGameError
    from azero.games.checking import check_game as check_game
    from azero.games.game import BatchGame as BatchGame
    from azero.games.game import Game as Game
    from azero.games.game import ScoredGame as ScoredGame
    from azero.games.hints import Count as Count
    from azero.games.hints import Symmetry as Symmetry
    from azero.games.rules import Survey as Survey
    from azero.games.trajectory import Samples as Samples
    from azero.games.trajectory import Trajectory as Trajectory
    from azero.learners.alphazero.replay.buffer import Replay as Replay
    from azero.learners.alphazero.replay.targets import Targets as Targets
    from azero.learners.alphazero.selfplay.actor import SelfPlay as SelfPlay
    from azero.learners.alphazero.selfplay.actor import Turn as Turn
    from azero.learners.alphazero.training.loss import PolicyValueLoss as PolicyValueLoss
    from azero.learners.learner import Iteration as Iteration
    from azero.learners.learner import Learner as Learner
    from azero.learners.learner import Setup as Setup
    from azero.net.heads.head import Batch as Batch
    from azero.net.heads.head import Head as Head
    from azero.net.resnet import ResidualNet as ResidualNet
    from azero.run.callbacks import Callback as Callback
    from azero.run.callbacks import LiveRun as LiveRun
    from azero.search.node import Node as Node
    from azero.search.result import SearchResult as SearchResult
    from azero.search.rules.gumbel import Gumbel as Gumbel
    from azero.search.rules.puct import Puct as Puct
    from azero.search.rules.rule import Rule as Rule

_HOMES = {
    "agents.agent": ["Agent"],
    "api.heatmap": ["Heatmap"],
    "api.matches": ["play_match", "rate"],
    "api.player": ["Evaluation", "Player", "load_network", "load_player"],
    "api.positions": ["Position", "read_positions"],
    "api.runs": ["Run", "load_run"],
    "api.search_tree": ["SearchTree"],
    "api.training": ["TrainConfig", "load_experiment", "train"],
    "arena.results": ["MatchResult"],
    "base.errors": ["AzeroError", "InputError"],
    "base.jit": ["kernel"],
    "games.board": ["Board"],
    "games.checking": ["BrokenGameError", "check_game"],
    "games.game": ["BatchGame", "Game", "ScoredGame"],
    "games.hints": ["Count", "Symmetry"],
    "games.rules": ["Survey"],
    "games.trajectory": ["Samples", "Trajectory"],
    "learners.alphazero.replay.buffer": ["Replay"],
    "learners.alphazero.replay.targets": ["Targets"],
    "learners.alphazero.selfplay.actor": ["SelfPlay", "Turn"],
    "learners.alphazero.training.loss": ["PolicyValueLoss"],
    "learners.learner": ["Iteration", "Learner", "Setup"],
    "net.heads.head": ["Batch", "Head"],
    "net.resnet": ["ResidualNet"],
    "run.callbacks": ["Callback", "LiveRun"],
    "search.node": ["Node"],
    "search.result": ["SearchResult"],
    "search.rules.gumbel": ["Gumbel"],
    "search.rules.puct": ["Puct"],
    "search.rules.rule": ["Rule"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"azero.{home}"), name)
    raise AttributeError(f"module 'azero' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
