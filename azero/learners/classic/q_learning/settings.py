"""The settings of Q-learning."""

from pydantic import Field

from azero.base.settings import Settings
from azero.learners.kind import LearnerSettings


class QLearningConfig(Settings):
    """Tabular Q-learning by self-play."""

    games: int = Field(default=1000, ge=1, le=10**6)
    """Games per iteration."""
    epsilon: float = Field(default=0.6, ge=0, le=1)
    """The share of random moves. Q-learning learns the best play whatever it plays itself."""
    step_size: float = Field(default=0.8, gt=0, le=1)
    """How far a value moves towards its target. Games without chance allow a large step."""
    discount: float = Field(default=0.95, gt=0, le=1)
    """Below 1, a quicker win is worth more."""
    symmetries: bool = True
    """Give the turns and flips of a position one entry."""
    max_states: int = Field(default=200_000, ge=1, le=2_000_000)
    """The table's limit. Once it is full, new positions are played but not learned."""


class QLearningSettings(LearnerSettings):
    """The groups of keys that Q-learning reads."""

    q_learning: QLearningConfig = QLearningConfig()
