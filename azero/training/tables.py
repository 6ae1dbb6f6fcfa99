"""All of a run's games in progress: deal them out as self-play jobs, and take them back."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.seeds import stream
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.training.config import TrainConfig
from azero.training.replay import Shard
from azero.training.samples import Samples
from azero.training.selfplay import Harvest, Table, new_table, self_play
from azero.workers.workers import Workers


class Round(NamedTuple):
    """What all the jobs of one iteration return together."""

    samples: Shard
    results: list[float]
    counts: Counter[str]


class Tables:
    """One table of games per job."""

    tables: list[Table]

    def __init__(self, config: TrainConfig, games: Sequence[Game], workers: Workers) -> None:
        self.config, self.all_games, self.workers = config, games, workers
        self._seat(self._stage(0.0))

    def play(self, player: Checkpoint, iteration: int, progress: float) -> Iterator[Harvest]:
        """Start a round. `progress` is the share of the budget that is spent."""
        config = self.config
        if self._stage(progress) > self.stage:  # an extended run does not go back
            self._seat(self._stage(progress))
        shared = player, config.device, config.search, config.selfplay
        return self.workers.map(
            partial(self_play, game, *shared, table, stream(config.seed, "play", iteration, job))
            for job, (game, table) in enumerate(zip(self.games, self.tables, strict=True))
        )

    def collect(self, playing: Iterator[Harvest]) -> Round:
        """Wait for a round to end."""
        results, counts = list[float](), Counter[str]()
        found: dict[str, list[Samples]] = {}
        for job, (game, harvest) in enumerate(zip(self.games, playing, strict=True)):
            found.setdefault(str(game.board), []).append(harvest.samples)
            self.tables[job] = harvest.table
            results += harvest.results
            steps = harvest.counts["moves"] * (self.config.search.simulations + 1)
            counts.update(harvest.counts, work=steps * game.board.cells)
        return Round(
            {board: Samples.join(parts) for board, parts in found.items()}, results, counts
        )

    def memory(self) -> dict[str, Array]:
        """Return the games in progress."""
        memory = {"stage": np.array(self.stage)}
        for job, table in enumerate(self.tables):
            memory |= nest(f"table{job}", table._asdict())
        return memory

    def restore(self, memory: Mapping[str, Array]) -> None:
        """Undo `memory`."""
        self._seat(int(memory["stage"]))
        self.tables = [Table(**unnest(f"table{job}", memory)) for job in range(len(self.tables))]

    def _stage(self, progress: float) -> int:
        """Count the boards that a curriculum has left behind, smallest first."""
        share, steps = self.config.selfplay.curriculum, len(self.all_games) - 1
        return min(steps, int(steps * progress / share)) if share else 0

    def _seat(self, stage: int) -> None:
        settings, self.stage = self.config.selfplay, stage
        assert settings.jobs and settings.games
        games = list(self.all_games)
        if settings.curriculum:
            games = [sorted(games, key=lambda game: game.board.cells)[stage]]
        # The largest boards go first, so that the short jobs fill the gaps at the end.
        dealt = [games[job % len(games)] for job in range(settings.jobs)]
        self.games = sorted(dealt, key=lambda game: -game.board.cells)
        self.tables = [
            new_table(
                game, settings.games, settings.opening_plies, stream(self.config.seed, "table", job)
            )
            for job, game in enumerate(self.games)
        ]
