"""Q-learning."""

from azero.learners.classic.q_learning.player import QTableAgent
from azero.learners.classic.q_learning.settings import QLearningSettings
from azero.learners.kind import LearnerKind

KIND = LearnerKind(
    learner="azero.learners.classic.q_learning.learner:QLearning",
    settings=QLearningSettings,
    reads=("q_learning.",),
    player=QTableAgent,
)
