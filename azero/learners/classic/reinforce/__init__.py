"""REINFORCE."""

from azero.learners.classic.reinforce.player import reinforce_player
from azero.learners.classic.reinforce.settings import ReinforceSettings
from azero.learners.kind import LearnerKind

KIND = LearnerKind(
    learner="azero.learners.classic.reinforce.learner:Reinforce",
    settings=ReinforceSettings,
    reads=("reinforce.",),
    player=reinforce_player,
)
