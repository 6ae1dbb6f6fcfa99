"""AlphaZero: self-play fills the replay buffer while the trainer draws from it."""

from collections.abc import Mapping
from itertools import chain

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part
from azero.learners.alphazero.actors import Actors
from azero.learners.alphazero.buffer import ReplayBuffer
from azero.learners.alphazero.imitation import Imitation
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.metrics import selfplay_metrics
from azero.learners.alphazero.reanalysis import rewrite
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.targets import Targets, make_samples
from azero.learners.alphazero.trainer import Trainer
from azero.learners.learner import Iteration, Learner, Metrics, Setup
from azero.net.checkpoint import Checkpoint
from azero.net.runtimes.check import check_runtime


class AlphaZero(Learner):
    """Plays against itself with search, and trains the network on what the search found."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.config: AlphaZeroSettings = setup.config
        require_memory(self.config, setup.games)
        self.actors, self.targets, self.trainer = self._parts(setup)
        self.replay = ReplayBuffer(setup.folder / "replay", self.config)
        self.imitation = Imitation(setup)
        self.network, self.records = self.trainer.average, self.imitation.names

    def _parts(self, setup: Setup) -> tuple[Actors, Targets, Trainer]:
        actors = Actors(self.config, setup.games, setup.workers)
        targets = make_part(self.config.targets, Targets, self.config)
        return actors, targets, Trainer(setup.new_network(), setup.games, self.config)

    def learn(self, iteration: Iteration) -> Metrics:
        if iteration.number == 1 and self.records:
            return self.imitation.train(self.trainer, self.targets, iteration)
        playing = self.actors.start(iteration)  # on the workers
        losses = self._train(iteration)  # meanwhile, here
        games = self.actors.finish(playing)
        self.replay.add(iteration.number, make_samples(self.targets, games))
        if not losses:  # there was nothing to train on until now
            losses = self._train(iteration)
        self.actors.counts["evaluations"] += rewrite(self.replay, self.actors, iteration)
        return losses | selfplay_metrics(games, self.actors, self.replay)

    def _train(self, iteration: Iteration) -> Metrics:
        """Take the steps that the newest samples earn."""
        if not self.replay.newest:
            return {}
        draws = self.config.trainer.reuse * self.replay.newest
        return self.trainer.fit(self.replay, draws, iteration.progress, iteration.rng("train"))

    def warm_up(self, network: Checkpoint) -> list[str]:
        device, runtime = self.config.device, self.config.selfplay.evaluator or "onnx"
        doubts = [check_runtime(network, game, device, runtime) for game in self.setup.games]
        return list(dict.fromkeys(chain(*doubts, self.actors.warm_up(network))))

    def adopt_edits(self, before: Mapping[str, Array]) -> None:
        self.trainer.adopt_edits(before)

    def window(self) -> dict[str, Mapping[str, Array]]:
        return {board: samples.read_only() for board, samples in self.replay.samples.items()}

    def state(self) -> dict[str, Array]:
        targets = nest("targets", store_attributes(self.targets))
        return self.actors.state() | targets | self.replay.state() | self.trainer.state()

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        self.trainer.restore(weights, state)
        if not state:
            return self.imitation.read()
        self.actors.restore(state)
        restore_attributes(self.targets, unnest("targets", state))
        return self.replay.restore(state)

    def tidy(self) -> None:
        self.replay.prune()
