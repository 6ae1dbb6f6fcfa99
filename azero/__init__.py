"""AlphaZero for research and teaching.

The names in `__all__`, and those of `azero.envs`, are the public Python interface. All else is
private. They load on first use, so that importing azero stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from azero.agents.agent import Agent
    from azero.api.heatmap import Heatmap
    from azero.api.matches import play_match, rate
    from azero.api.player import Evaluation, Player, load_network, load_player
    from azero.api.positions import Position, read_positions
    from azero.api.runs import Run, load_run
    from azero.api.search_tree import SearchTree
    from azero.api.training import TrainConfig, load_experiment, train
    from azero.arena.results import MatchResult
    from azero.base.errors import AzeroError, InputError
    from azero.base.jit import kernel
    from azero.games.board import Board
    from azero.games.checking import BrokenGameError, check_game
    from azero.games.game import Game, ScoredGame
    from azero.games.hints import Count, Symmetry
    from azero.games.rules import Survey
    from azero.games.trajectory import Samples, Trajectory
    from azero.learners.alphazero.replay.buffer import Replay
    from azero.learners.alphazero.replay.targets import Targets
    from azero.learners.alphazero.selfplay.actor import SelfPlay, Turn
    from azero.learners.alphazero.training.batch import Batch
    from azero.learners.alphazero.training.loss import PolicyValueLoss
    from azero.learners.learner import Iteration, Learner, Setup
    from azero.net.resnet import ResidualNet
    from azero.run.callbacks import Callback, LiveRun
    from azero.search.node import Node
    from azero.search.result import SearchResult
    from azero.search.rules.gumbel import Gumbel
    from azero.search.rules.puct import Puct
    from azero.search.rules.rule import Rule

__all__ = [
    "Agent",
    "AzeroError",
    "Batch",
    "Board",
    "BrokenGameError",
    "Callback",
    "Count",
    "Evaluation",
    "Game",
    "Gumbel",
    "Heatmap",
    "InputError",
    "Iteration",
    "Learner",
    "LiveRun",
    "MatchResult",
    "Node",
    "Player",
    "PolicyValueLoss",
    "Position",
    "Puct",
    "Replay",
    "ResidualNet",
    "Rule",
    "Run",
    "Samples",
    "ScoredGame",
    "SearchResult",
    "SearchTree",
    "SelfPlay",
    "Setup",
    "Survey",
    "Symmetry",
    "Targets",
    "TrainConfig",
    "Trajectory",
    "Turn",
    "check_game",
    "kernel",
    "load_experiment",
    "load_network",
    "load_player",
    "load_run",
    "play_match",
    "rate",
    "read_positions",
    "train",
]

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
    "games.game": ["Game", "ScoredGame"],
    "games.hints": ["Count", "Symmetry"],
    "games.rules": ["Survey"],
    "learners.alphazero.training.batch": ["Batch"],
    "learners.alphazero.training.loss": ["PolicyValueLoss"],
    "learners.alphazero.replay.buffer": ["Replay"],
    "games.trajectory": ["Samples", "Trajectory"],
    "learners.alphazero.selfplay.actor": ["SelfPlay", "Turn"],
    "learners.alphazero.replay.targets": ["Targets"],
    "learners.learner": ["Iteration", "Learner", "Setup"],
    "net.resnet": ["ResidualNet"],
    "run.callbacks": ["Callback", "LiveRun"],
    "search.node": ["Node"],
    "search.result": ["SearchResult"],
    "search.rules.gumbel": ["Gumbel"],
    "search.rules.puct": ["Puct"],
    "search.rules.rule": ["Rule"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"azero.{home}"), name)
    raise AttributeError(f"module 'azero' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
