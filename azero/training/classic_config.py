"""The settings of the classic learners."""

from typing import Annotated, Literal

from pydantic import Field

from azero.base.settings import Auto, Settings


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


class PpoConfig(Settings):
    """Stable-Baselines3's masked PPO, against a fixed opponent."""

    opponent: str = "minimax"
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
    stop_reward: Auto[float] = None
    """The mean reward there that stops the run. auto: a draw's against minimax, else a win's."""
    tensorboard: bool = False
    """Also write Stable-Baselines3's own logs to tensorboard/ in the run folder."""
