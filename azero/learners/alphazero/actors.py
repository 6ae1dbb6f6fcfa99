"""All of a run's self-play: deal the jobs out to the workers, and take their games back."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part
from azero.games.game import Game
from azero.learners.alphazero import checks
from azero.learners.alphazero.actor import ROWS, OpenGames
from azero.learners.alphazero.automatic import overflow
from azero.learners.alphazero.job import Job, play_job, warm_up
from azero.learners.alphazero.models import LoadModel, load_model
from azero.learners.alphazero.samples import Samples
from azero.learners.alphazero.selfplay import SelfPlay
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.trajectory import Trajectory
from azero.learners.alphazero.upgrade import open_games_of_version_1
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.search.search import make_rule
from azero.workers.workers import Workers

Playing = Iterator[tuple[Job, list[Trajectory], Counter[str]]]


class Actors:
    """Keeps each job's games in progress, and the plug-ins that the jobs get copies of."""

    def __init__(
        self,
        config: AlphaZeroSettings,
        games: Sequence[Game],
        workers: Workers,
        load: LoadModel = load_model,
    ) -> None:
        self.config, self.games, self.workers, self.load_model = config, games, workers, load
        self.selfplay = make_part(config.selfplay, SelfPlay, config)
        self.rule = make_rule(config.search)
        self.counts = Counter[str]()
        self.began = 0.0
        """The work of the last iteration, and when it began."""
        self._deal(stage=0)

    def start(self, iteration: Iteration) -> Playing:
        """Set the workers going. The caller may work until it calls `finish`."""
        self.began, stage = time.perf_counter(), self._stage(iteration.progress)
        if stage > self.stage:  # an extended run does not go back
            self._deal(stage)
        return self.workers.map(
            [
                partial(play_job, job, iteration, iteration.rng("play", index))
                for index, job in enumerate(self.jobs)
            ]
        )

    def finish(self, playing: Playing) -> list[Trajectory]:
        """Wait for the jobs, and return the games that ended, in the order of the jobs."""
        returned, trajectories, counts = zip(*playing, strict=True)
        for job, after in zip(self.jobs, returned, strict=True):
            job.games = after.games
        self.selfplay.gather([job.selfplay for job in returned])
        self.rule.gather([job.rule for job in returned])
        self.counts = sum(counts, Counter[str]())
        return [trajectory for own in trajectories for trajectory in own]

    def warm_up(self, network: Checkpoint) -> list[str]:
        """Compile, and do so here first, so that workers find it all on disk."""
        for job in {job.game: job for job in self.jobs}.values():
            warm_up(job, network)
            self.workers.on_each(partial(warm_up, job, network))
        return overflow(self.config)

    def state(self) -> dict[str, Array]:
        """Return the games in progress, and the plug-ins' attributes."""
        state = {"stage": np.array(self.stage)}
        state |= nest("selfplay", store_attributes(self.selfplay))
        state |= nest("rule", store_attributes(self.rule))
        for index, job in enumerate(self.jobs):
            if job.games:
                arrays = {name: getattr(job.games, name) for name in ROWS}
                state |= nest(f"job{index}", arrays | nest("played", job.games.played))
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        """Undo `state`."""
        self._deal(int(state["stage"]))
        restore_attributes(self.selfplay, unnest("selfplay", state))
        restore_attributes(self.rule, unnest("rule", state))
        for index, job in enumerate(self.jobs):
            if arrays := unnest(f"job{index}", state):
                checks.stored_states(arrays["states"], job.game)
                played = Samples(unnest("played", arrays))
                job.games = OpenGames(**{name: arrays[name] for name in ROWS}, played=played)
            elif arrays := unnest(f"table{index}", state):
                job.games = open_games_of_version_1(job.game, arrays, self.config)

    def _stage(self, progress: float) -> int:
        """Count the boards that a curriculum has left behind, smallest first."""
        share, steps = self.config.selfplay.curriculum, len(self.games) - 1
        return min(steps, int(steps * progress / share)) if share else 0

    def _deal(self, stage: int) -> None:
        """Give each job a board, and no games yet."""
        settings, games, self.stage = self.config.selfplay, list(self.games), stage
        if settings.curriculum:
            games = [sorted(games, key=lambda game: game.board.cells)[stage]]
        dealt = [games[index % len(games)] for index in range(settings.jobs or len(games))]
        # The largest boards go first, so that the short jobs fill the gaps at the end.
        dealt.sort(key=lambda game: -game.board.cells)
        self.jobs = [Job(game, self.load_model, self.selfplay, self.rule, None) for game in dealt]
