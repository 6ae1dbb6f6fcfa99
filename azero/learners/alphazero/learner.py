"""AlphaZero: self-play fills the replay buffer while the trainer draws from it."""

import time
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part
from azero.games.game import Game
from azero.games.trajectory import Trajectory
from azero.inference.check import check_runtime
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.learners.alphazero.selfplay.jobs import Actors
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.alphazero.warmup import Imitation
from azero.learners.learner import Iteration, Learner, Metrics, Setup, game_metrics
from azero.net.checkpoint import Checkpoint
from azero.search.result import SearchResult
from azero.search.search import Search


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


def rewrite(buffer: ReplayBuffer, actors: Actors, iteration: Iteration) -> int:
    """Offer each board's samples to `Replay.rewrite`. Return the evaluations that it cost."""
    searches = [_Reanalysis(actors, game, iteration) for game in actors.games]
    for search in searches:
        if samples := buffer.samples.get(str(search.game.board)):
            buffer.replay.rewrite(samples, search.game, search, search.rng)
            buffer.require_whole(samples, "rewrite")
    return sum(search.evaluations for search in searches)


class _Reanalysis:
    """Searches as self-play does, but in this process, and never in int8."""

    def __init__(self, actors: Actors, game: Game, iteration: Iteration) -> None:
        self.actors, self.game, self.network = actors, game, iteration.network
        self.rng, self.evaluations = iteration.rng("rewrite", str(game.board)), 0

    def __call__(self, states: Array) -> SearchResult:
        config = self.actors.config
        model, evaluator = self.actors.load_model(self.network, self.game, config, None)
        found = Search(model, config.search).run(states, rng=self.rng)
        self.evaluations += evaluator.evaluations
        return found


def selfplay_metrics(games: Sequence[Trajectory], actors: Actors, buffer: ReplayBuffer) -> Metrics:
    """Sum up the games that ended, the work that they took, and the replay buffer."""
    counts, seconds = actors.counts, time.perf_counter() - actors.began
    metrics = game_metrics([float(game.returns[0]) for game in games], counts["plies"])
    if games[0].game.has_returns:
        means = np.mean([game.returns for game in games], axis=0).tolist()
        metrics = {key: metrics[key] for key in ("selfplay/games", "selfplay/game_length")}
        metrics |= {f"selfplay/return/seat{seat}": mean for seat, mean in enumerate(means, 1)}
    metrics |= {"replay/window": len(buffer), "replay/samples": buffer.total}
    for key in ("moves", "simulations", "evaluations"):
        metrics[f"time/{key}_per_second"] = counts[key] / seconds
    metrics["selfplay/fp32_share"] = counts["fp32"] / max(1, counts["evaluations"])
    checked = counts["true_resignations"] + counts["false_resignations"]
    if checked or counts["resigned"]:
        metrics["selfplay/resigned"] = counts["resigned"] / len(games)
    if checked:
        metrics["selfplay/false_resignations"] = counts["false_resignations"] / checked
    return metrics | {"evaluations": counts["evaluations"]}
