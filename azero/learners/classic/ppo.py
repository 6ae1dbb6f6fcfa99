"""PPO's settings and its player, which need no Stable-Baselines3."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from azero.base.settings import Auto, NoEffect, Settings, Trait
from azero.games.game import Game
from azero.learners.classic.perceptron import PerceptronAgent
from azero.learners.kind import LearnerKind, LearnerSettings, require_one_duel
from azero.learners.schedule import DecaySettings
from azero.net.checkpoint import Checkpoint

_NO_GOAL = NoEffect("without budget.until_perfect", lambda run: not run.budget.until_perfect)


class PpoConfig(Settings):
    """Stable-Baselines3's masked PPO, against a fixed opponent."""

    opponent: Annotated[str, Trait.PLAYERS] = "minimax"
    """A player spec."""
    steps: int = Field(default=5000, ge=1000, le=10**7, multiple_of=1000)
    """The learner's moves per iteration, as rollouts of 1,000."""
    win: float = 1.0
    """The reward for a win."""
    draw: float = 0.5
    """The reward for a draw."""
    loss: float = -1.0
    """The reward for a loss."""
    layers: list[Annotated[int, Field(ge=1, le=4096)]] = Field(default=[128, 128], max_length=8)
    """The hidden layers of MlpPolicy."""
    lr: float = Field(default=2e-3, gt=0)
    """The learning rate. It decays as trainer.decay_from says."""
    entropy: float = Field(default=0.01, ge=0)
    """The weight of the entropy bonus."""
    evaluation_games: int = Field(default=1000, ge=2, le=10**6)
    """Games from the start against the opponent, with its best moves, after each iteration."""
    stop_reward: Annotated[Auto[float], _NO_GOAL] = None
    """The mean reward there that stops the run. auto: a draw's against minimax, else a win's."""
    tensorboard: bool = False
    """Also write Stable-Baselines3's own logs to tensorboard/ in the run folder."""


class PpoSettings(LearnerSettings):
    """The groups of keys that PPO reads."""

    ppo: PpoConfig = PpoConfig()
    trainer: DecaySettings = DecaySettings()

    def check(self, games: Sequence[Game]) -> None:
        require_one_duel("ppo", games)


def ppo_player(checkpoint: Checkpoint) -> PerceptronAgent:
    """Return tanh layers on the game's own encoding."""
    return PerceptronAgent(checkpoint.weights, lambda game, s: game.encode_batch(s, False), np.tanh)


KIND = LearnerKind(
    learner="azero.learners.classic.ppo_learner:Ppo",
    settings=PpoSettings,
    defaults={
        "checkpoints.every": 5,
        "probe.every": 2,
        # It learns only the games that its opponent plays from the start, and the gate's random
        # openings would judge it on others.
        "gate.enabled": False,
    },
    has_own_goal=True,
    player=ppo_player,
    extra="rl",
)
