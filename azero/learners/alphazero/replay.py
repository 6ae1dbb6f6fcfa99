"""The choices of replay: which samples to draw, and how to keep them fresh."""

from collections.abc import Callable

import numpy as np

from azero.base.arrays import Array
from azero.base.parts import Part
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.learners.alphazero.samples import Samples
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.search.result import SearchResult


class Replay(Part):
    """Each method gets the samples of one board, oldest first, and may change them in place."""

    config: AlphaZeroSettings

    def add(self, samples: Samples) -> None:
        """See new samples before they join the window, and perhaps give them more columns."""

    def draw(self, samples: Samples, count: int, rng: Rng) -> tuple[Array, Array]:
        """Return `count` rows for a batch, and the weight of each in the loss."""
        odds = samples.get("rarity")
        if "weight" in samples and samples["weight"].any():
            odds = samples["weight"].astype(np.float64) * samples.get("rarity", 1)
        if odds is not None:
            rows = rng.choice(samples.size, count, p=odds / odds.sum())
        else:
            rows = rng.integers(samples.size, size=count)
        return rows, np.ones(count, np.float32)

    def update(self, samples: Samples, rows: Array, errors: Array) -> None:
        """Take back each drawn row's error: its policy's KL divergence plus its value's square."""

    def rewrite(
        self, samples: Samples, game: Game, search: Callable[[Array], SearchResult], rng: Rng
    ) -> None:
        """Renew old samples, once an iteration. `search` uses the latest network."""
