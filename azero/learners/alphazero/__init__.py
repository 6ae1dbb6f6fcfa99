"""AlphaZero. Start with `learner.py`."""

from azero.learners.alphazero.settings import AlphaZeroSettings, automatic, dependent
from azero.learners.kind import LearnerKind

KIND = LearnerKind(
    learner="azero.learners.alphazero.learner:AlphaZero",
    settings=AlphaZeroSettings,
    reads=(
        *("net.", "search.", "selfplay.", "targets.", "replay.", "trainer.", "optimizer."),
        *("loss.", "schedule.", "warmup."),
    ),
    automatic=automatic,
    dependent=dependent,
)
