"""AlphaZero: self-play fills the replay buffer while the trainer draws from it."""

import copy
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from torch import nn

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part
from azero.games.game import Game
from azero.inference.load import check_runtime
from azero.learners.alphazero.memory import overflow, require_memory
from azero.learners.alphazero.metrics import Meter
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.alphazero.warmup import WarmUpOnRecords
from azero.learners.learner import Iteration, Learner, Metrics, Setup
from azero.net.checkpoint import Checkpoint
from azero.net.networks import AS_TRUNK, check_outputs
from azero.net.settings import NetConfig
from azero.net.ties import make_symmetric, shared_turns
from azero.search.result import SearchResult
from azero.search.search import Search, make_rule


class AlphaZero(Learner):
    """Plays against itself with search, and trains the network on what the search found."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.config: AlphaZeroSettings = setup.config
        require_memory(self.config, setup.games)
        self.source, self.targets, self.trainer = self._parts(setup)
        setup.closing.callback(self.trainer.team.close)
        if self.trainer.value_scale:
            self.trainer.value_scale.begin(setup.games[0])
        self.may_lead = self.config.selfplay.lag - 1 if self.source.plays_ahead else 0
        self.meter = Meter(self.source)
        self.buffer = ReplayBuffer(setup.folder / "replay", self.config, setup.writer)
        self.pretraining = WarmUpOnRecords(setup)
        self.network = self.trainer.average  # it plays, and `trainer.network` gets the gradients
        self.records = self.pretraining.names
        self._lacks_count = _lacks_count(self.network, self.config, setup.games[0])
        weights = self.config.loss.ownership_weight or self.config.loss.score_weight
        counts = self.config.net.counts(setup.games[0]) and weights and not self._lacks_count
        self.learned_count = bool(counts) or not setup.games[0].can_be_counted

    def _parts(self, setup: Setup) -> tuple[GameSource, Targets, Trainer]:
        source = GameSource(self.config, setup.games, setup.workers, setup.folder, setup.writer)
        targets = make_part(self.config.targets, Targets, self.config)
        network = setup.new_network()
        if self.config.trainer.ties_weights and shared_turns(setup.games, self.config.net.features):
            make_symmetric(network)
        return source, targets, Trainer(network, setup.games, self.config)

    @property
    def built_in_trainer(self) -> Trainer:
        return self.trainer

    def learn(self, iteration: Iteration) -> Metrics:
        if iteration.number == 1 and self.records:
            return self.pretraining.train(self.trainer, self.targets, iteration)
        self.meter.start()
        was_empty = not self.buffer.newest_count
        self.source.publish(iteration)  # the workers play, perhaps some iterations ahead
        losses = self._train(iteration)  # meanwhile, here, on the samples so far
        trajectories = self.source.collect(iteration)
        heads = self.trainer.gradients.further_heads
        samples = make_samples(self.targets, heads, trajectories, self.source.has_opponents)
        self.buffer.add(iteration.number, samples)
        if was_empty:  # only this once. Otherwise new samples wait for the next iteration
            losses = self._train(iteration)
        evaluations = reanalyse(self.buffer, self.source, iteration)
        return losses | self.meter.read(trajectories, self.buffer, evaluations)

    def _train(self, iteration: Iteration) -> Metrics:
        """Take the steps that the newest samples earn."""
        if not self.buffer.newest_count:
            return {}
        draws = self.config.trainer.reuse * self.buffer.newest_count
        size = self.config.batch_size_in(iteration.number)
        return self.trainer.fit(
            self.buffer, draws, iteration.progress, iteration.rng("train"), size
        )

    def warm_up(self, network: Checkpoint) -> list[str]:
        warnings = self._check_network(network) + overflow(self.config)
        self.source.warm_up(network)
        self.trainer.team.prepare(self.trainer.gradients, self.setup.games, seed=0)
        return list(dict.fromkeys(warnings))

    def _check_network(self, network: Checkpoint) -> list[str]:
        config = self.config
        assert config.selfplay.evaluator
        warnings = []
        if self._lacks_count and (config.loss.ownership_weight or config.loss.score_weight):
            warnings.append(
                f"{config.net.label} gives no ownership and score, so the run does not learn the "
                f"final count. {AS_TRUNK} To do without the count, and without this warning, add "
                "loss.ownership_weight=0 loss.score_weight=0"
            )
        for game in self.setup.games:
            warnings += check_runtime(network, game, config.device, config.selfplay.evaluator)
        return warnings

    def adopt_edits(self, before: Mapping[str, Array]) -> None:
        self.trainer.adopt_edits(before)
        if not all(np.array_equal(new, before[name]) for name, new in self.weights().items()):
            self.source.discard()

    def grow(self, net: NetConfig) -> None:
        config = self.config.changed(net=net.model_dump())
        require_memory(config, self.setup.games)
        network = replace(self.setup, config=config).new_network()
        self.trainer = self.trainer.with_network(network, config)
        self.network = self.trainer.average
        self.source.discard()

    def window(self) -> dict[str, Mapping[str, Array]]:
        return {board: samples.read_only() for board, samples in self.buffer.samples.items()}

    def state(self) -> dict[str, Array]:
        targets = nest("targets", store_attributes(self.targets))
        state = self.source.state() | targets | self.buffer.state() | self.trainer.state()
        return copy.deepcopy(state) if self.may_lead else state

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        self.trainer.restore(weights, state)
        if not state:
            return self.pretraining.read()
        restore_attributes(self.targets, unnest("targets", state))
        return self.source.restore(state) + self.buffer.restore(state)

    def tidy(self) -> None:
        self.buffer.prune()
        self.source.positions.prune()


def _lacks_count(network: nn.Module, config: AlphaZeroSettings, game: Game) -> bool:
    """Tell whether a run should learn the final count, but its network has no such outputs."""
    if not config.net.counts(game):
        return False
    on_cpu = copy.deepcopy(network).cpu()
    return not {"ownership", "score"} <= check_outputs(on_cpu, config.net, game)


def reanalyse(buffer: ReplayBuffer, source: GameSource, iteration: Iteration) -> int:
    """Call `Replay.rewrite`, which does nothing by default. Return the evaluations that it cost."""
    searches = [_Reanalysis(source, game, iteration) for game in source.games]
    for search in searches:
        if samples := buffer.samples.get(str(search.game.board)):
            buffer.replay.rewrite(samples, search.game, search, search.rng)
            buffer.require_whole(samples, "rewrite")
    return sum(search.evaluations for search in searches)


class _Reanalysis:
    """Searches as self-play does, but in this process, and never quantised."""

    def __init__(self, source: GameSource, game: Game, iteration: Iteration) -> None:
        self.source = source
        self.game = game
        self.network = iteration.network
        self.rng = iteration.rng("rewrite", str(game.board))
        self.evaluations = 0

    def __call__(self, states: Array) -> SearchResult:
        config = self.source.config
        rule = make_rule(config.search)
        model, evaluator = self.source.load_model(self.network, self.game, config, None, rule)
        result = Search(model, config.search, rule).run(states, rng=self.rng)
        self.evaluations += evaluator.evaluations
        return result
