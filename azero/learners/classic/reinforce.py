"""REINFORCE's settings and its player, which need no torch."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from azero.base.arrays import Array
from azero.base.settings import Auto, Settings
from azero.games.game import Game
from azero.learners.classic.perceptron import PerceptronAgent
from azero.learners.kind import LearnerKind, LearnerSettings, require_one_duel
from azero.net.checkpoint import Checkpoint


class ReinforceConfig(Settings):
    """REINFORCE by self-play, on a perceptron with one hidden layer."""

    games: int = Field(default=2048, ge=1, le=10**6)
    """Games per iteration."""
    games_per_update: int = Field(default=128, ge=1, le=10**5)
    """Games per gradient step."""
    hidden: Auto[int] = Field(default=None, ge=1, le=8192)
    """Hidden ReLU units. auto: twice the cells, which is 18 on 3x3."""
    sample: bool = True
    """Draw moves from the policy. false: play the likeliest legal move."""
    epsilon: float = Field(default=0.15, ge=0, le=1)
    """The share of uniformly random moves."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """Adam, or plain SGD."""
    lr: float = Field(default=0.01, gt=0)
    """The learning rate."""
    baseline: bool = True
    """Subtract from each reward the mean over the update's games at the same ply."""
    entropy: float = Field(default=0.15, ge=0)
    """The weight of a bonus for keeping the policy broad."""
    win: float = 1.0
    """The reward for a win."""
    draw: float = 0.0
    """The reward for a draw."""
    loss: float = -1.0
    """The reward for a loss."""


class ReinforceSettings(LearnerSettings):
    """The groups of keys that REINFORCE reads."""

    reinforce: ReinforceConfig = ReinforceConfig()

    def check(self, games: Sequence[Game]) -> None:
        require_one_duel("reinforce", games)


def signed_cells(game: Game, states: Array) -> Array:
    """Return float32[B, cells]: +1 for the mover's stones, -1 for the opponent's, 0 if empty."""
    stones = np.array([game.stones(state).ravel() for state in states])
    for_first = np.where(stones == 1, 1, -1) * (stones != 0)
    return (for_first * game.survey(states).sign[:, None]).astype(np.float32)


def reinforce_player(checkpoint: Checkpoint) -> PerceptronAgent:
    """Return ReLU layers on the signed cells."""
    return PerceptronAgent(checkpoint.weights, signed_cells, partial(np.maximum, 0))


KIND = LearnerKind(
    learner="azero.learners.classic.reinforce_learner:Reinforce",
    settings=ReinforceSettings,
    defaults={
        "gate.share": 0.015
    },  # its moves are so cheap that the gate's overhead outweighs them
    player=reinforce_player,
)
