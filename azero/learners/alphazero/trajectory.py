"""A finished game of self-play."""

from dataclasses import dataclass

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.hints import Count
from azero.learners.alphazero.samples import Samples


@dataclass(frozen=True)
class Trajectory:
    """The T positions that were searched, in order of play. `trajectory[NAME]` is a column."""

    game: Game
    samples: Samples
    final_state: Array
    """Where it stopped: at its end, at a resignation, or once nobody could win any more."""
    returns: Array
    """float32[seats]: what each seat got."""
    iteration: int
    """The iteration in which it ended."""

    def __len__(self) -> int:
        return self.samples.size

    def __getitem__(self, column: str) -> Array:
        return self.samples[column]

    @property
    def policy(self) -> Array:
        """float32[T, actions]: the search's policies."""
        return self.samples.policy(self.game.actions)

    def final_count(self) -> Count | None:
        """Return the count of the last board, or None if the game was not played out."""
        final = self.final_state[None]
        played_out = self.game.survey(final).result[0] == self.returns[0]
        return self.game.final_count(final) if played_out else None
