"""MuZero (Schrittwieser et al., 2020): AlphaZero in a learned model. Start with `network.py`."""

from azero.learners import alphazero
from azero.learners.kind import LearnerKind
from azero.learners.muzero.settings import MuZeroSettings, automatic

KIND = LearnerKind(
    learner="azero.learners.muzero.learner:MuZero",
    settings=MuZeroSettings,
    reads=(*alphazero.KIND.reads, "muzero."),
    searcher="azero.learners.muzero.model:MuZeroAgent",
    automatic=automatic,
)
