"""The AlphaZero learner: self-play fills the replay buffer while the trainer draws from it."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from azero.arena.panel import Panel
from azero.base.arrays import Array, nest, unnest
from azero.base.seeds import derive_seed, stream
from azero.net.checkpoint import Checkpoint
from azero.net.model import check_outputs, load_weights, new_network, weights_of
from azero.training.config import TrainConfig
from azero.training.learner import Learner, Lesson, game_metrics
from azero.training.optimizer_state import optimizer_arrays, restore_optimizer
from azero.training.replay import Replay, shard_size
from azero.training.samples import Samples
from azero.training.selfplay import Harvest, Table, new_table, self_play
from azero.training.trainer import Trainer

_GATE_WIDTH = 4
"""The gate keeps about this many workers busy per board, however many self-play has."""


class AlphaZero(Learner):
    """Learns from self-play alone."""

    def __init__(self, config: TrainConfig, panel: Panel) -> None:
        assert config.run_dir and config.selfplay.jobs and config.selfplay.games
        self.config, self.workers, games = config, panel.workers, panel.games
        network = new_network(config.net, games[0], derive_seed(config.seed, "network"))
        for game in games:
            check_outputs(network, config.net, game)
        self.trainer = Trainer(network, games, config, config.device)
        self.replay = Replay(Path(config.run_dir) / "replay", config.game.label, config.replay)
        # The largest boards go first, so that the short jobs fill the gaps at the end.
        dealt = [games[job % len(games)] for job in range(config.selfplay.jobs)]
        self.games = sorted(dealt, key=lambda game: -game.board.cells)
        size, plies = config.selfplay.games, config.selfplay.opening_plies
        self.tables = [
            new_table(game, size, plies, stream(config.seed, "table", job))
            for job, game in enumerate(self.games)
        ]

    def learn(self, iteration: int, progress: float, best: Checkpoint) -> Lesson:
        began = time.perf_counter()
        player = best if self.config.gate.strict else replace(best, weights=self.weights())
        playing = self._self_play(player, iteration)
        if self.replay.shards:  # train while the workers play with the weights from before
            losses = self._train(iteration, progress)
            results, counts = self._collect(playing, iteration)
        else:
            results, counts = self._collect(playing, iteration)
            losses = self._train(iteration, progress)
        seconds = time.perf_counter() - began
        metrics = losses | game_metrics(results, counts["plies"])
        metrics |= {"replay/window": len(self.replay), "replay/samples": self.replay.total}
        for key in ("moves", "simulations", "evaluations"):
            metrics[f"time/{key}_per_second"] = counts[key] / seconds
        width = min(1.0, _GATE_WIDTH * len(self.trainer.games) / len(self.games))
        return Lesson(metrics, counts["evaluations"], int(counts["work"] * width))

    def _self_play(self, player: Checkpoint, iteration: int) -> Iterator[Harvest]:
        config = self.config
        shared = player, config.device, config.search, config.selfplay
        return self.workers.map(
            partial(self_play, game, *shared, table, stream(config.seed, "play", iteration, job))
            for job, (game, table) in enumerate(zip(self.games, self.tables, strict=True))
        )

    def _train(self, iteration: int, progress: float) -> dict[str, float]:
        began, newest = time.perf_counter(), self.replay.shards[max(self.replay.shards)]
        rng = stream(self.config.seed, "train", iteration)
        losses = self.trainer.fit(self.replay, shard_size(newest), progress, rng)
        return losses | {"time/train_seconds": time.perf_counter() - began}

    def _collect(
        self, playing: Iterator[Harvest], iteration: int
    ) -> tuple[list[float], Counter[str]]:
        results, counts = list[float](), Counter[str]()
        found: dict[str, list[Samples]] = {board: [] for board in self.trainer.games}
        for job, (game, harvest) in enumerate(zip(self.games, playing, strict=True)):
            found[str(game.board)].append(harvest.samples)
            self.tables[job] = harvest.table
            results += harvest.results
            steps = harvest.counts["moves"] * (self.config.search.simulations + 1)
            counts.update(harvest.counts, work=steps * game.board.cells)
        self.replay.add(iteration, {board: Samples.join(parts) for board, parts in found.items()})
        return results, counts

    def weights(self) -> dict[str, Array]:
        return weights_of(self.trainer.network)

    def memory(self) -> dict[str, Array]:
        memory = nest("optimizer", optimizer_arrays(self.trainer.optimizer))
        for job, table in enumerate(self.tables):
            memory |= nest(f"table{job}", table._asdict())
        return memory | {
            "steps": np.array(self.trainer.steps),
            "samples": np.array(self.replay.total),
            "window": np.array(list(self.replay.shards), np.int64),
        }

    def restore(self, weights: Mapping[str, Array], memory: Mapping[str, Array]) -> list[str]:
        load_weights(self.trainer.network, weights)
        if not memory:
            return []
        restore_optimizer(self.trainer.optimizer, unnest("optimizer", memory))
        self.tables = [Table(**unnest(f"table{job}", memory)) for job in range(len(self.tables))]
        self.trainer.steps = int(memory["steps"])
        return self.replay.reload(memory["window"].tolist(), int(memory["samples"]))

    def tidy(self) -> None:
        self.replay.prune()
