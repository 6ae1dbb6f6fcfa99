"""The source of games: it takes weights, keeps the workers playing, and gives finished games back.

The games of iteration n use the weights of iteration n - `selfplay.lag`. So a job can go on with
the next iteration while the run still trains, judges and stores this one. Whether it does, and on
which worker, changes no result.
"""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.parts import WorkerPart, make_part, require
from azero.games.game import Game
from azero.games.trajectory import LEARNER, Trajectory
from azero.learners.alphazero import checks
from azero.learners.alphazero.selfplay.choices import SelfPlay
from azero.learners.alphazero.selfplay.jobs import (
    LoadModel,
    Played,
    Players,
    load_model,
    play_job,
    warm_up,
)
from azero.learners.alphazero.selfplay.open_games import OpenGames, upgrade_version_1
from azero.learners.alphazero.selfplay.positions import OpenPositions
from azero.learners.alphazero.selfplay.roster import Roster, seat_opponents
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.learners.writer import Writer
from azero.net.checkpoint import Checkpoint
from azero.search.search import make_rule
from azero.workers.workers import Launch, Workers, after


@dataclass
class _Round:
    """The self-play of one iteration, from the moment at which its weights are known."""

    weights: dict[str, Array]
    progress: float
    stage: int = 0
    """The boards that a curriculum has left behind."""
    playing: dict[int, Future[Played]] | None = None
    """By job, once it has started."""


class GameSource:
    """Keeps the jobs' games in progress, and the plug-ins that the jobs get copies of."""

    def __init__(
        self,
        config: AlphaZeroSettings,
        games: Sequence[Game],
        workers: Workers,
        folder: Path | None = None,
        writer: Writer | None = None,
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
        self.stage = 0
        self.open_games: dict[int, OpenGames] = {}
        """By job, after the last iteration that was collected."""
        self.positions = OpenPositions(folder, writer or Writer(), config.selfplay.segment)
        self.counts = Counter[str]()
        """The work of that iteration."""
        self.waited = 0.0
        """The seconds for which `collect` has had to wait for it."""
        self._rounds: dict[int, _Round] = {}

    @property
    def has_opponents(self) -> bool:
        """Whether some game of the run may have another player than the learner."""
        return type(self.selfplay).opponents is not SelfPlay.opponents

    @property
    def plays_ahead(self) -> bool:
        """Not if a plug-in must hear of one iteration's games before the next one's begin."""
        gathers = {type(self.selfplay).gather, type(self.rule).gather} != {WorkerPart.gather}
        could = self.workers.work_beside and self.config.selfplay.lag > 1
        return could and not (gathers or self.has_opponents)

    def publish(self, iteration: Iteration) -> None:
        """Take the weights with which an iteration begins, and start all games that can start."""
        for ahead in range(self.config.selfplay.lag):
            planned = _Round(iteration.network.weights, iteration.progress_in(ahead))
            self._rounds.setdefault(iteration.number + ahead, planned)
        present = self._rounds[iteration.number]
        if present.progress >= 1:  # the run was expected to end before
            present.progress = iteration.progress
        for number, later in sorted(self._rounds.items()):
            if later is not present and (later.progress >= 1 or not self.plays_ahead):
                break
            if later.playing is None:
                self._start(number, later, iteration)

    def collect(self, iteration: Iteration) -> list[Trajectory]:
        """Wait for an iteration's jobs, and return the games that ended, in the jobs' order."""
        present = self._rounds.pop(iteration.number)
        assert present.playing is not None
        began = time.perf_counter()
        played = {job: future.result() for job, future in present.playing.items()}
        self.waited = time.perf_counter() - began
        self.stage = present.stage
        self.open_games = {job: result.games for job, result in played.items()}
        self.selfplay.gather([result.selfplay for result in played.values()])
        self.rule.gather([result.rule for result in played.values()])
        self.counts = sum((result.counts for result in played.values()), Counter[str]())
        boards = self.boards(self.stage)
        return self.positions.add(iteration.number, [(boards[job], played[job]) for job in played])

    def discard(self) -> None:
        """Forget the published weights, and their games. The next iteration plays with its own."""
        for later in reversed(self._rounds.values()):
            for future in (later.playing or {}).values():
                future.cancel()
        self._rounds = {}

    def boards(self, stage: int) -> list[Game]:
        """Return each job's game. The largest go first, so that short jobs fill the last gaps."""
        games = list(self.games)
        if self.config.selfplay.curriculum:
            games = [sorted(games, key=lambda game: game.board.cells)[stage]]
        dealt = [games[job % len(games)] for job in range(self.config.selfplay.jobs or len(games))]
        return sorted(dealt, key=lambda game: -game.board.cells)

    def _start(self, number: int, new: _Round, now: Iteration) -> None:
        earlier = self._rounds.get(number - 1)
        stage = earlier.stage if earlier else self.stage
        new.stage = max(stage, self._stage(new.progress))  # an extended run does not go back
        games = self.open_games if new.stage == stage else {}
        playing = earlier.playing if earlier and earlier.playing and new.stage == stage else {}

        roster = Roster(self.config, now, _seated(games), self.folder)
        opponents = seat_opponents(self.selfplay, roster, self.games)
        players = Players(self.load_model, self.selfplay, self.rule, opponents)
        network = replace(now.network, weights=new.weights)
        its_own = Iteration(number, new.progress, network, now.seed)
        boards = self.boards(new.stage)
        launchers = {
            game: self.workers.launcher(partial(play_job, players, game, its_own))
            for game in dict.fromkeys(boards)
        }

        new.playing = {}
        jobs_per_board = self.config.selfplay.jobs_in(number) / len(launchers)
        for job, game in enumerate(boards):
            if job in playing:
                new.playing[job] = after(playing[job], partial(_go_on, launchers[game], job))
            elif job - boards.index(game) < jobs_per_board:
                new.playing[job] = launchers[game](job, games.get(job))

    def _stage(self, progress: float) -> int:
        share = self.config.selfplay.curriculum
        steps = len(self.games) - 1
        return min(steps, int(steps * progress / share)) if share else 0

    def warm_up(self, network: Checkpoint) -> None:
        """Compile, and do so here first, so that workers find it all on disk."""
        players = Players(self.load_model, self.selfplay, self.rule)
        for game in dict.fromkeys(self.boards(self.stage)):
            warm_up(players, game, network)
            self.workers.on_each(partial(warm_up, players, game, network))

    def state(self) -> dict[str, Array]:
        """Return the games in progress, the weights still to play, and the plug-ins' attributes."""
        state = {"stage": np.array(self.stage), "open_positions": self.positions.state()}
        state |= nest("selfplay", store_attributes(self.selfplay))
        state |= nest("rule", store_attributes(self.rule))
        for job, games in self.open_games.items():
            state |= nest(f"job{job}", games.stored())
        for number, later in self._rounds.items():
            state[f"published/progress/{number}"] = np.array(later.progress)
            state |= nest(f"published/{number}", later.weights)
        return state

    def restore(self, state: Mapping[str, Array]) -> list[str]:
        """Undo `state`. Return a complaint for each file that is unusable."""
        self.stage = int(state["stage"])
        restore_attributes(self.selfplay, unnest("selfplay", state))
        restore_attributes(self.rule, unnest("rule", state))
        for number, progress in unnest("published/progress", state).items():
            weights = unnest(f"published/{number}", state)
            self._rounds[int(number)] = _Round(weights, float(progress))
        if complaints := self.positions.restore(state.get("open_positions", np.empty(0))):
            return complaints
        for job, game in enumerate(self.boards(self.stage)):
            if arrays := unnest(f"job{job}", state):
                checks.stored_states(arrays["states"], game)
            elif arrays := unnest(f"table{job}", state):
                arrays = upgrade_version_1(game, arrays, self.config.selfplay.opening_plies)
            if arrays:
                self.open_games[job] = OpenGames.restored(game, job, arrays)
                self.positions.adopt(game, self.open_games[job].ids, unnest("played", arrays))
        return []


def _go_on(launch: Launch[Played], job: int, earlier: Played) -> Future[Played]:
    return launch(job, earlier.games)


def _seated(games: Mapping[int, OpenGames]) -> set[int]:
    """Return the numbers of the opponents in some games."""
    seats = [np.unique(its_games.seats).tolist() for its_games in games.values()]
    return set().union(*seats) - {LEARNER}
