"""AlphaZero: self-play fills the replay buffer while the trainer draws from it."""

import copy
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part
from azero.games.game import Game
from azero.games.trajectory import LEARNER, Trajectory
from azero.inference.load import check_runtime
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.learners.alphazero.selfplay.jobs import SelfPlayJobs
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.alphazero.warmup import WarmUpOnRecords
from azero.learners.learner import Iteration, Learner, Metrics, Setup, game_metrics
from azero.net.checkpoint import Checkpoint
from azero.net.networks import AS_TRUNK, check_outputs
from azero.net.settings import NetConfig
from azero.search.result import SearchResult
from azero.search.search import Search, make_rule


class AlphaZero(Learner):
    """Plays against itself with search, and trains the network on what the search found."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.config: AlphaZeroSettings = setup.config
        require_memory(self.config, setup.games)
        self.jobs, self.targets, self.trainer = self._parts(setup)
        self.buffer = ReplayBuffer(setup.folder / "replay", self.config)
        self.pretraining = WarmUpOnRecords(setup)
        self.network = self.trainer.average  # it plays, and `trainer.network` gets the gradients
        self.records = self.pretraining.names
        self._lacks_count = _lacks_count(self.network, self.config, setup.games[0])
        weights = self.config.loss.ownership_weight or self.config.loss.score_weight
        counts = self.config.net.counts(setup.games[0]) and weights and not self._lacks_count
        self.learned_count = bool(counts) or not setup.games[0].can_be_counted

    def _parts(self, setup: Setup) -> tuple[SelfPlayJobs, Targets, Trainer]:
        jobs = SelfPlayJobs(self.config, setup.games, setup.workers, setup.folder)
        targets = make_part(self.config.targets, Targets, self.config)
        return jobs, targets, Trainer(setup.new_network(), setup.games, self.config)

    @property
    def built_in_trainer(self) -> Trainer:
        return self.trainer

    def learn(self, iteration: Iteration) -> Metrics:
        if iteration.number == 1 and self.records:
            return self.pretraining.train(self.trainer, self.targets, iteration)
        was_empty = not self.buffer.newest_count
        playing = self.jobs.start(iteration)  # on the workers
        losses = self._train(iteration)  # meanwhile, here, on the samples so far
        trajectories = self.jobs.finish(playing)
        heads = self.trainer.further_heads
        samples = make_samples(self.targets, heads, trajectories, self.jobs.has_opponents)
        self.buffer.add(iteration.number, samples)
        if was_empty:  # only this once. Otherwise new samples wait for the next iteration
            losses = self._train(iteration)
        evaluations = reanalyse(self.buffer, self.jobs, iteration)
        return losses | selfplay_metrics(trajectories, self.jobs, self.buffer, evaluations)

    def _train(self, iteration: Iteration) -> Metrics:
        """Take the steps that the newest samples earn."""
        if not self.buffer.newest_count:
            return {}
        draws = self.config.trainer.reuse * self.buffer.newest_count
        return self.trainer.fit(self.buffer, draws, iteration.progress, iteration.rng("train"))

    def warm_up(self, network: Checkpoint) -> list[str]:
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
        return list(dict.fromkeys(warnings + self.jobs.warm_up(network)))

    def adopt_edits(self, before: Mapping[str, Array]) -> None:
        self.trainer.adopt_edits(before)

    def grow(self, net: NetConfig) -> None:
        config = self.config.changed(net=net.model_dump())
        require_memory(config, self.setup.games)
        network = replace(self.setup, config=config).new_network()
        self.trainer = self.trainer.with_network(network, config)
        self.network = self.trainer.average

    def window(self) -> dict[str, Mapping[str, Array]]:
        return {board: samples.read_only() for board, samples in self.buffer.samples.items()}

    def state(self) -> dict[str, Array]:
        targets = nest("targets", store_attributes(self.targets))
        return self.jobs.state() | targets | self.buffer.state() | self.trainer.state()

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        self.trainer.restore(weights, state)
        if not state:
            return self.pretraining.read()
        self.jobs.restore(state)
        restore_attributes(self.targets, unnest("targets", state))
        return self.buffer.restore(state)

    def tidy(self) -> None:
        self.buffer.prune()


def _lacks_count(network: nn.Module, config: AlphaZeroSettings, game: Game) -> bool:
    """Tell whether a run should learn the final count, but its network has no such outputs."""
    if not config.net.counts(game):
        return False
    on_cpu = copy.deepcopy(network).cpu()
    return not {"ownership", "score"} <= check_outputs(on_cpu, config.net, game)


def reanalyse(buffer: ReplayBuffer, jobs: SelfPlayJobs, iteration: Iteration) -> int:
    """Call `Replay.rewrite`, which does nothing by default. Return the evaluations that it cost."""
    searches = [_Reanalysis(jobs, game, iteration) for game in jobs.games]
    for search in searches:
        if samples := buffer.samples.get(str(search.game.board)):
            buffer.replay.rewrite(samples, search.game, search, search.rng)
            buffer.require_whole(samples, "rewrite")
    return sum(search.evaluations for search in searches)


class _Reanalysis:
    """Searches as self-play does, but in this process, and never quantised."""

    def __init__(self, jobs: SelfPlayJobs, game: Game, iteration: Iteration) -> None:
        self.jobs = jobs
        self.game = game
        self.network = iteration.network
        self.rng = iteration.rng("rewrite", str(game.board))
        self.evaluations = 0

    def __call__(self, states: Array) -> SearchResult:
        config = self.jobs.config
        rule = make_rule(config.search)
        model, evaluator = self.jobs.load_model(self.network, self.game, config, None, rule)
        result = Search(model, config.search, rule).run(states, rng=self.rng)
        self.evaluations += evaluator.evaluations
        return result


def selfplay_metrics(
    games: Sequence[Trajectory], jobs: SelfPlayJobs, buffer: ReplayBuffer, reanalysed: int
) -> Metrics:
    """Sum up the games that ended, the work that they took, and the replay buffer."""
    counts = jobs.counts
    seconds = time.perf_counter() - jobs.began
    counts["evaluations"] += reanalysed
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
    if returns := _returns_against_opponents(games):
        metrics["selfplay/return_against_opponents"] = float(np.mean(returns))
    return metrics | {"evaluations": counts["evaluations"] + counts["opponents_evaluations"]}


def _returns_against_opponents(games: Sequence[Trajectory]) -> list[float]:
    contested = [game for game in games if (game.seats != LEARNER).any()]
    return [float(game.returns[game.seats == LEARNER].mean()) for game in contested]
