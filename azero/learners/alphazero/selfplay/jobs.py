"""The jobs of self-play: what a worker does in one, and how a run deals them out."""

import copy
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from azero.agents.agent import Agent
from azero.agents.settings import fitted_rules
from azero.base.arrays import Array, Rng, nest, stream, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import make_part, require
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.games.positions import random_positions
from azero.games.trajectory import LEARNER, Trajectory
from azero.inference.evaluator import NetworkEvaluator
from azero.inference.load import Calibration, load_evaluator, prepare_runtime
from azero.learners.alphazero import checks
from azero.learners.alphazero.selfplay.actor import Actor
from azero.learners.alphazero.selfplay.choices import SelfPlay
from azero.learners.alphazero.selfplay.open_games import OpenGames, upgrade_version_1
from azero.learners.alphazero.selfplay.roster import Roster, seat_opponents
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint
from azero.search.game_model import model_of
from azero.search.model import Model
from azero.search.rules.rule import Rule
from azero.search.search import Search, make_rule
from azero.search.settings import SearchConfig
from azero.workers.pool import Pool
from azero.workers.workers import Workers

LoadModel = Callable[
    [Checkpoint, Game, AlphaZeroSettings, Calibration | None, Rule], tuple[Model, NetworkEvaluator]
]


def load_model(
    network: Checkpoint,
    game: Game,
    config: AlphaZeroSettings,
    calibration: Calibration | None,
    rule: Rule,
) -> tuple[Model, NetworkEvaluator]:
    """Return the game's rules with the network in a quick runtime, and what counts its work."""
    runtime = config.selfplay.evaluator
    evaluator = load_evaluator(
        network, game, config.device, runtime, calibration, rule.network_outputs
    )
    return model_of(game, evaluator, fitted_rules(config.search, network)), evaluator


_CALIBRATION_STATES = 512


def calibration_states(game: Game, games: OpenGames, forced_moves: bool, rng: Rng) -> Array | None:
    """Return states like those that search asks the network about. Openings alone are not.

    Forced and decided ones are left out: their activations are several times larger, and would
    take up most of a quantised network's range.
    """
    if not games.played:
        return None
    present = games.states[:, : game.stored_length]
    seen = np.concatenate([games.played["states"], present])
    states = rng.permutation(seen)[:_CALIBRATION_STATES]
    if not forced_moves:
        return states
    tactics = game.tactics(states)
    return states[tactics.open & (tactics.moves.sum(axis=1) > 1)]


@dataclass
class Job:
    """What a job starts from. It returns another Job, as things stand after it."""

    number: int
    game: Game
    load_model: LoadModel
    selfplay: SelfPlay
    rule: Rule
    games: OpenGames | None = None
    opponents: Mapping[int, Agent] = field(default_factory=dict)


def play_job(job: Job, now: Iteration, rng: Rng) -> tuple[Job, list[Trajectory], Counter[str]]:
    """Advance the job's games. Also return those that ended, and the counts of its work."""
    began = time.perf_counter_ns()
    game = job.game
    config = job.selfplay.config
    selfplay, rule, games = copy.deepcopy((job.selfplay, job.rule, job.games))
    opponents = copy.deepcopy(job.opponents)
    actor = Actor(game, selfplay, opponents, games, rng, now.number, job.number)
    calibration = partial(calibration_states, game, actor.games, config.search.forced_moves, rng)
    model, evaluator = job.load_model(now.network, game, config, calibration, rule)
    search = Search(model, config.search, rule)

    try:
        trajectories = actor.play(search, now.progress)
    finally:
        for opponent in opponents.values():
            opponent.close()

    opponents_work = sum(opponent.work for opponent in opponents.values()) // game.board.cells
    actor.counts.update(
        search.counts,
        evaluations=evaluator.evaluations,
        opponents_evaluations=opponents_work,
        fp32=evaluator.evaluations if evaluator.exact else 0,
        network_ns=evaluator.nanoseconds,
        job_ns=time.perf_counter_ns() - began,
    )
    after = replace(job, selfplay=selfplay, rule=rule, games=actor.games, opponents={})
    return after, trajectories, actor.counts


def warm_up(job: Job, network: Checkpoint) -> None:
    """Import, load and compile what the job needs, with a tiny search that changes nothing."""
    config = job.selfplay.config
    rng = stream("warm-up")
    model, _ = job.load_model(network, job.game, config, None, job.rule)
    states = random_positions(job.game, np.arange(2), rng).states
    Search(model, config.search, copy.deepcopy(job.rule)).run(states, 4, rng)


Playing = Iterator[tuple[Job, list[Trajectory], Counter[str]]]


class SelfPlayJobs:
    """Keeps each job's games in progress, and the plug-ins that the jobs get copies of."""

    def __init__(
        self,
        config: AlphaZeroSettings,
        games: Sequence[Game],
        workers: Workers,
        folder: Path | None = None,
        load: LoadModel = load_model,
    ) -> None:
        self.config = config
        self.folder = folder
        self.games = games
        self.workers = workers
        self.load_model = load
        self.selfplay = make_part(config.selfplay, SelfPlay, config)
        seats_them = type(self.selfplay).seats is not SelfPlay.seats
        promise = "come with a method `seats` that puts them into games"
        require(seats_them or not self.has_opponents, self.selfplay, "opponents", promise)
        self.rule = make_rule(config.search)
        self.counts = Counter[str]()
        self.began = 0.0
        """The work of the last iteration, and when it began."""
        self._deal(stage=0)

    @property
    def has_opponents(self) -> bool:
        """Whether some game of the run may have another player than the learner."""
        return type(self.selfplay).opponents is not SelfPlay.opponents

    def start(self, iteration: Iteration) -> Playing:
        """Set the workers going. The caller may work until it calls `finish`."""
        self.began = time.perf_counter()
        stage = self._stage(iteration.progress)
        if stage > self.stage:  # an extended run does not go back
            self._deal(stage)
        roster = Roster(self.config, iteration, self._seated(), self.folder)
        opponents = seat_opponents(self.selfplay, roster, self.games)
        tasks = []
        for job in self.jobs:
            rng = iteration.rng("play", job.number)
            tasks.append(partial(play_job, replace(job, opponents=opponents), iteration, rng))
        return self.workers.map(tasks)

    def finish(self, playing: Playing) -> list[Trajectory]:
        """Wait for the jobs, and return the games that ended, in the order of the jobs."""
        returned, trajectories, counts = zip(*playing, strict=True)
        for job, after in zip(self.jobs, returned, strict=True):
            job.games = after.games
        self.selfplay.gather([job.selfplay for job in returned])
        self.rule.gather([job.rule for job in returned])
        self.counts = sum(counts, Counter[str]())
        return [trajectory for ended in trajectories for trajectory in ended]

    def warm_up(self, network: Checkpoint) -> list[str]:
        """Compile, and do so here first, so that workers find it all on disk."""
        for job in {job.game: job for job in self.jobs}.values():
            warm_up(job, network)
            self.workers.on_each(partial(warm_up, job, network))
        return _overflow(self.config)

    def state(self) -> dict[str, Array]:
        """Return the games in progress, and the plug-ins' attributes."""
        state = {"stage": np.array(self.stage)}
        state |= nest("selfplay", store_attributes(self.selfplay))
        state |= nest("rule", store_attributes(self.rule))
        for job in self.jobs:
            if job.games:
                state |= nest(f"job{job.number}", job.games.stored())
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        self._deal(int(state["stage"]))
        restore_attributes(self.selfplay, unnest("selfplay", state))
        restore_attributes(self.rule, unnest("rule", state))
        for job in self.jobs:
            if arrays := unnest(f"job{job.number}", state):
                checks.stored_states(arrays["states"], job.game)
            elif arrays := unnest(f"table{job.number}", state):
                arrays = upgrade_version_1(job.game, arrays, self.config.selfplay.opening_plies)
            if arrays:
                job.games = OpenGames.restored(job.game, job.number, arrays)

    def _seated(self) -> set[int]:
        """Return the numbers of the opponents in the games in progress."""
        seats = [np.unique(job.games.seats).tolist() for job in self.jobs if job.games]
        return set().union(*seats) - {LEARNER}

    def _stage(self, progress: float) -> int:
        """Count the boards that a curriculum has left behind, smallest first."""
        share = self.config.selfplay.curriculum
        steps = len(self.games) - 1
        return min(steps, int(steps * progress / share)) if share else 0

    def _deal(self, stage: int) -> None:
        """Give each job a board, and no games yet."""
        settings = self.config.selfplay
        games = list(self.games)
        self.stage = stage
        if settings.curriculum:
            games = [sorted(games, key=lambda game: game.board.cells)[stage]]
        dealt = [games[index % len(games)] for index in range(settings.jobs or len(games))]
        # The largest boards go first, so that the short jobs fill the gaps at the end.
        dealt.sort(key=lambda game: -game.board.cells)
        parts = self.load_model, self.selfplay, self.rule
        self.jobs = [Job(number, game, *parts) for number, game in enumerate(dealt)]


def _overflow(config: AlphaZeroSettings) -> list[str]:
    """Warn if an iteration plays more moves than the window can ever hold."""
    selfplay, capacity = config.selfplay, config.replay.capacity
    moves = (selfplay.jobs or 1) * (selfplay.games or 1) * selfplay.moves
    if moves <= capacity:
        return []
    return [
        f"an iteration plays {moves:,} moves, but replay.capacity={capacity}, so some are never "
        "trained on. Raise it, or lower selfplay.games or selfplay.moves."
    ]


def head_start(config: AlphaZeroSettings, pool: Pool) -> None:
    """Let the workers start and compile the search, while this process compiles all else.

    Nobody waits for these tasks: the warm-up takes what it finds on disk, and names any fault.
    Only azero's own kernels are kept there.
    """
    if config.game.target:
        return
    game = make_games(config.game, config.boards)[0]
    search = SearchConfig(name=config.search.name, simulations=4, forced_moves=False)
    pool.submit(partial(_search_once, game, search))
    pool.submit(partial(prepare_runtime, config.net, game, config.device))


def _search_once(game: Game, config: SearchConfig) -> None:
    def evaluate(states: Array) -> tuple[Array, Array]:
        values = np.zeros((len(states), 1 + game.other_values), np.float32)
        return np.zeros((len(states), game.actions), np.float32), values

    Search(model_of(game, evaluate, config), config).run(game.start_batch(2))
