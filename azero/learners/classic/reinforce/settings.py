"""The settings of REINFORCE."""

from typing import Literal

from pydantic import Field

from azero.base.settings import Auto, Settings
from azero.learners.kind import LearnerSettings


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
