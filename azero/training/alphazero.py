"""The AlphaZero learner: self-play fills the replay buffer while the trainer draws from it."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
from azero.training.selfplay import Harvest
from azero.training.tables import Round, Tables
from azero.training.trainer import Trainer

_GATE_WIDTH = 4
"""The gate keeps about this many workers busy per board, however many self-play has."""


class AlphaZero(Learner):
    """Learns from self-play alone."""

    def __init__(self, config: TrainConfig, panel: Panel) -> None:
        assert config.run_dir
        self.config, games = config, panel.games
        network = new_network(config.net, games[0], derive_seed(config.seed, "network"))
        for game in games:
            check_outputs(network, config.net, game)
        self.trainer = Trainer(network, games, config, config.device)
        self.replay = Replay(Path(config.run_dir) / "replay", config.game.label, config.replay)
        self.tables = Tables(config, games, panel.workers)

    def learn(self, iteration: int, progress: float, best: Checkpoint) -> Lesson:
        began = time.perf_counter()
        player = best if self.config.gate.strict else replace(best, weights=self.weights())
        playing = self.tables.play(player, iteration, progress)
        if self.replay.shards:  # train while the workers play with the weights from before
            losses = self._train(iteration, progress)
            _, results, counts = self._collect(playing, iteration)
        else:
            _, results, counts = self._collect(playing, iteration)
            losses = self._train(iteration, progress)
        seconds = time.perf_counter() - began
        metrics = losses | game_metrics(results, counts["plies"])
        metrics |= {"replay/window": len(self.replay), "replay/samples": self.replay.total}
        for key in ("moves", "simulations", "evaluations"):
            metrics[f"time/{key}_per_second"] = counts[key] / seconds
        metrics["selfplay/fp32_share"] = counts["fp32"] / max(1, counts["evaluations"])
        width = min(1.0, _GATE_WIDTH * len(self.trainer.games) / len(self.tables.games))
        return Lesson(metrics, counts["evaluations"], int(counts["work"] * width))

    def _train(self, iteration: int, progress: float) -> dict[str, float]:
        began, newest = time.perf_counter(), self.replay.shards[max(self.replay.shards)]
        rng = stream(self.config.seed, "train", iteration)
        losses = self.trainer.fit(self.replay, shard_size(newest), progress, rng)
        return losses | {"time/train_seconds": time.perf_counter() - began}

    def _collect(self, playing: Iterator[Harvest], iteration: int) -> Round:
        played = self.tables.collect(playing)
        self.replay.add(iteration, played.samples)
        return played

    def weights(self) -> dict[str, Array]:
        return weights_of(self.trainer.average)

    def memory(self) -> dict[str, Array]:
        memory = nest("optimizer", optimizer_arrays(self.trainer.optimizer)) | self.tables.memory()
        if self.config.trainer.average:
            memory |= nest("trained", weights_of(self.trainer.network))
        return memory | {
            "steps": np.array(self.trainer.steps),
            "samples": np.array(self.replay.total),
            "window": np.array(list(self.replay.shards), np.int64),
        }

    def restore(self, weights: Mapping[str, Array], memory: Mapping[str, Array]) -> list[str]:
        load_weights(self.trainer.average, weights)
        load_weights(self.trainer.network, unnest("trained", memory) or weights)
        if not memory:
            return []
        restore_optimizer(self.trainer.optimizer, unnest("optimizer", memory))
        self.tables.restore(memory)
        self.trainer.steps = int(memory["steps"])
        return self.replay.reload(memory["window"].tolist(), int(memory["samples"]))

    def tidy(self) -> None:
        self.replay.prune()
