"""A tournament: its players and boards, and all that comes of their matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from azero.agents.factory import AgentFactory
from azero.agents.spec import Spec
from azero.arena.entries import Entries
from azero.arena.exact import Exam, PlayerVerdict, exact_verdict
from azero.arena.match import Match, Played, games_per_task, play_parts
from azero.arena.openings import Openings, choose_openings, with_board_of_openings
from azero.arena.ratings import Rating, rate
from azero.arena.results import MatchResult, Scoreboard
from azero.arena.schedule import Schedule
from azero.arena.settings import TournamentConfig
from azero.base.arrays import Array, derive_seed
from azero.base.errors import InputError
from azero.base.machine import memory_bytes
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.minimax import OutOfReachError
from azero.inference.device import default_workers
from azero.workers.cluster import ClusterSettings
from azero.workers.workers import Task, Workers

MAX_GAMES = 2_000_000
"""In all matches together."""

Store = Callable[[int, Scoreboard, Played], object]
"""Is given finished games before they count, with their match's place in the results."""
Advance = Callable[[int], object]
"""Is told how many more games are finished."""


@dataclass
class Outcome:
    """What a tournament has produced so far."""

    results: list[MatchResult] = field(default_factory=list)
    verdicts: list[PlayerVerdict] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    """The hash of each player's checkpoint. A run's folder may hold another by tomorrow."""


def _ignore(*news: object) -> None:
    pass


class Tournament:
    """Checks its config and loads its players at once. `play` and `examine` then fill `outcome`."""

    def __init__(
        self,
        config: TournamentConfig,
        players: Sequence[Spec] = (),
        games: Sequence[Game] = (),
        place: ClusterSettings | None = None,
    ) -> None:
        """`players` and `games` stand in for the config's, where a caller has them as objects.

        `place` is where it will be played, if that must be checked for memory.
        """
        self.config = config
        self.outcome = Outcome()
        entries = Entries()
        self.schedule = schedule = Schedule.read(config, entries, players)
        self.anchor = schedule.anchor.text if schedule.anchor else None
        self._listed = [*schedule.players, *schedule.against, *filter(None, [schedule.anchor])]
        if not games:
            config = with_board_of_openings(config, self._listed)
        self.factory = AgentFactory(self._listed, config, games or config.boards)
        self._first_round = {game: schedule.first_round(game) for game in self.factory.games}
        pairings = [pairing for on_board in self._first_round.values() for pairing in on_board]
        self.specs = {spec.text: spec for pairing in pairings for spec in pairing}
        """All who play, by their text."""
        stored = {text: spec.checkpoint for text, spec in self.specs.items() if spec.checkpoint}
        self.outcome.digests = {text: checkpoint.digest() for text, checkpoint in stored.items()}
        self._openings: dict[Game, Openings] = {}
        if config.plays_all_instances:
            self._openings, unused = choose_openings(config, self.factory, self._listed)
            most = max(len(openings.positions) for openings in self._openings.values())
            self.config = config = config.model_copy(update={"games": 2 * most})
        matches = sum(map(schedule.most_matches, self.factory.games))
        self.games = matches * config.games
        if self.games > MAX_GAMES:
            raise InputError(
                f"{matches} matches of {config.games:,} games are over the limit of "
                f"{MAX_GAMES:,} games. Lower games, or split the command."
            )
        if config.games % 2 and self.factory.games[0].seats == 1:
            raise InputError(
                f"games={config.games}: both players play each seed of a game for one, "
                "so give an even number."
            )
        if place:
            require_memory(self._listed, self.factory, config.games, place)
        for game, on_board in self._first_round.items():
            for first, second in on_board:
                self.factory.agents(first, second, game)  # so that a bad player is refused now
        if not self._openings:  # only now, as finding balanced ones takes a while
            self._openings, unused = choose_openings(config, self.factory, self._listed)
        self.warnings = entries.warnings + self.factory.warnings + unused

    @property
    def device(self) -> str:
        """Where the networks run, or the CPU if there are none."""
        networks = any(spec.uses_network for spec in self._listed)
        return self.factory.device if networks else "cpu"

    def ratings(self) -> list[Rating]:
        return rate(self.outcome.results, self.anchor)

    def play(self, workers: Workers, store: Store = _ignore, advance: Advance = _ignore) -> None:
        """Play all matches. After an error, `outcome` has the games that were finished."""
        results, pairings = self.outcome.results, self._first_round
        values = {game: self._opening_values(game) for game in pairings}
        for _ in range(self.schedule.rounds or 1):
            if results:
                pairings = {game: self.schedule.next_round(game, results) for game in pairings}
            scoreboards = [self._scoreboard(g, *pair) for g in pairings for pair in pairings[g]]
            try:
                for index, played in play_parts([board.match for board in scoreboards], workers):
                    store(len(results) + index, scoreboards[index], played)
                    scoreboards[index].add(played)
                    advance(len(played.scores))
            finally:
                begun = [board for board in scoreboards if board.has_games]
                results += [board.result(values[board.match.game]) for board in begun]

    def _scoreboard(self, game: Game, first: Spec, second: Spec) -> Scoreboard:
        config = self.config
        board = str(game.board)
        seed = derive_seed(config.seed, board, first.kind, first.number, second.kind, second.number)
        players = self.factory.agents(first, second, game)
        dice = derive_seed(config.seed, board)
        match = Match(game, players, self._openings[game], seed, config.games, dice)
        entrants = self.factory.entrant(first, second), self.factory.entrant(second, first)
        return Scoreboard(match, entrants)

    def _opening_values(self, game: Game) -> Array | None:
        """Solve the openings where that is quick, or where an exact player must do it anyway."""
        if not (game.solvable or "minimax" in self.specs or self.config.verdict is True):
            return None
        try:
            return make_solver(game).values(self._openings[game].positions.states)
        except OutOfReachError:
            return None

    def _verdict_task(self, spec: Spec, rival: Spec | None, exam: Exam) -> Task[PlayerVerdict]:
        agent = self.factory.agent(spec, exam.game, rival)
        return partial(exact_verdict, self.factory.entrant(spec), agent, exam, self.config.seed)

    def examine(self, workers: Workers) -> None:
        """Give each player its exact verdict, on the boards that allow one."""
        specs = list({spec.text: spec for spec in self._listed}.values())
        games = self.factory.games
        if self.config.verdict == "auto" and not self.schedule.rounds:
            specs = [spec for spec in specs if spec.kind != "engine"]
            games = [game for game in games if game.solvable]
        elif self.config.verdict is not True:
            return
        rival = next((spec for spec in specs if spec.checkpoint), None)
        try:
            exams = list(workers.map(partial(Exam.solve, game, self.config.seed) for game in games))
            tasks = (self._verdict_task(spec, rival, exam) for exam in exams for spec in specs)
            for verdict in workers.map(tasks):
                self.outcome.verdicts.append(verdict)
        except OutOfReachError:
            raise InputError(
                "the exact verdict is out of reach on one of these boards. Use verdict=false."
            ) from None


_PROCESS = 250_000_000
"""A worker with its libraries loaded."""
_COPIES = 3
"""Of a player's weights in a worker: as they were sent, in the module, and in its runtime."""
_LAYERS = 3
"""Whose outputs a residual block holds at once."""


def require_memory(
    specs: Sequence[Spec], factory: AgentFactory, count: int, place: ClusterSettings
) -> None:
    """Estimate what this machine needs for matches of `count` games, and refuse too much."""
    networks = [spec for spec in specs if spec.uses_network]
    if not networks:
        return
    untrained = factory.settings.net
    workers = place.workers or default_workers(factory.device)
    if place.cluster == "ray" or place.ray_address:
        workers = 1  # the others may be on other machines
    stored = {spec.path: spec.checkpoint for spec in networks if spec.checkpoint}
    weights = [checkpoint.weights.values() for checkpoint in stored.values()]
    sizes = [sum(array.nbytes for array in arrays) for arrays in weights]
    nets = [checkpoint.about.network or untrained for checkpoint in stored.values()]
    if any(spec.kind == "untrained" for spec in networks):
        sizes.append(4 * 2 * 9 * untrained.blocks * untrained.channels**2)
        nets.append(untrained)
    cells = min(count, games_per_task(count)) * max(game.board.cells for game in factory.games)
    activations = 4 * _LAYERS * cells * max(net.channels for net in nets)
    needed = sum(sizes) + workers * (_PROCESS + 2 * _COPIES * max(sizes) + activations)
    if needed > memory_bytes():
        raise InputError(
            f"with workers={workers}, these networks need about {needed / 1e9:.1f} GB, and this "
            f"machine has {memory_bytes() / 1e9:.1f} GB. Use fewer workers, fewer games or "
            "smaller networks."
        )
