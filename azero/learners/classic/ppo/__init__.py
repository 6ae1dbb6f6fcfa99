"""PPO."""

from azero.learners.classic.ppo.player import ppo_player
from azero.learners.classic.ppo.settings import PpoSettings
from azero.learners.kind import LearnerKind

KIND = LearnerKind(
    learner="azero.learners.classic.ppo.learner:Ppo",
    settings=PpoSettings,
    reads=("ppo.", "trainer.decay_from"),
    player=ppo_player,
    extra="rl",
)
