"""Rate the runs of one game on one scale. Only matches that no report has kept are played."""

import itertools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from azero.agents.agent import Agent
from azero.agents.baselines import RandomAgent
from azero.agents.factory import AgentFactory
from azero.agents.settings import NO_AIDS, describe_search
from azero.arena.match import Match, Played, own_returns, pair_scores, play_matches
from azero.arena.openings import Openings, random_openings, varied_openings
from azero.arena.statistics import Meeting, Scale, fit_elo
from azero.base.arrays import Rng, derive_seed, stream
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.reports.comparison.entries import Entry, RatingSettings
from azero.run.tracking import console
from azero.workers.workers import Workers

NAME = "report-matches.jsonl"


class Record(BaseModel, allow_inf_nan=False):
    """One match."""

    format_version: Literal[1] = 1
    conditions: str
    """A hash of the game, the boards, the search, the seed and the user's code."""
    players: tuple[str, str]
    number: int = Field(ge=0)
    """It counts the matches between these two."""
    results: list[float] = Field(min_length=1)
    """The first player's score in each pair of games. In a game for one, each return."""


def read_records(folder: Path) -> Iterator[Record]:
    """Yield a run's matches. A damaged line is skipped, so its match is played again."""
    path = folder / NAME
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        try:
            yield Record.model_validate_json(line)
        except ValidationError:
            continue


def append_record(folder: Path, record: Record) -> None:
    with (folder / NAME).open("a", encoding="utf-8") as file:
        file.write(record.model_dump_json() + "\n")


Pairing = tuple[str, str]

_PER_MEETING, _HAS_ENOUGH, _JITTER = 10_000, 200, 30
"""What makes an opponent less suitable, counted like a distance in Elo."""


class Planner:
    """Counts the games that are played or planned, and plans matches of `size` games."""

    def __init__(self, played: Iterable[tuple[Pairing, int]], size: int, rng: Rng) -> None:
        self._size, self._rng = size, rng
        self._games: dict[str, Counter[str]] = defaultdict(Counter)
        for pairing, games in played:
            self._count(pairing, games)

    def ladder(self, players: Sequence[str]) -> list[Pairing]:
        """Let each player meet the one before it."""
        pairings = []
        for earlier, later in pairwise(players):
            if earlier != later and not self._games[later][earlier]:
                pairings.append(self._count((later, earlier), self._size))
        return pairings

    def top_up(self, sides: dict[str, str], quota: int, elo: Mapping[str, float]) -> list[Pairing]:
        """Give each player `quota` games against those of other sides.

        It meets new opponents first, and of those the nearest in `elo`, as they tell the most.
        """
        names = list(sides)
        place = {name: index for index, name in enumerate(names)}
        side = np.unique(list(sides.values()), return_inverse=True)[1]
        ratings = np.array([elo.get(name, 0.0) for name in names])
        games = np.array([self._games_across(name, sides) for name in names])
        pairings: list[Pairing] = []
        while len(set(side)) > 1 and (games < quota).any():
            for index in self._rng.permutation(np.flatnonzero(games == games.min())):
                if games[index] >= quota:
                    continue
                cost = abs(ratings - ratings[index]) + _JITTER * self._rng.random(len(names))
                cost += _HAS_ENOUGH * (games >= quota)
                for name, count in self._games[names[index]].items():
                    if name in place:
                        cost[place[name]] += _PER_MEETING * count / self._size
                other = int(np.where(side == side[index], np.inf, cost).argmin())
                pairings.append(self._count((names[index], names[other]), self._size))
                games[[index, other]] += self._size
        return pairings

    def _games_across(self, name: str, sides: Mapping[str, str]) -> int:
        met = self._games[name]
        return sum(met[other] for other in met if other in sides and sides[other] != sides[name])

    def _count(self, pairing: Pairing, games: int) -> Pairing:
        one, other = pairing
        self._games[one][other] += games
        self._games[other][one] += games
        return pairing


RANDOM = "random"
"""The player whose Elo is 0."""
SIMULATIONS = 8
_MATCHES_AT_THE_END, _MATCHES_ON_THE_WAY = 8, 3
"""Those of a run's last checkpoint, and the least of each earlier one."""
_FEWEST_GAMES, _MOST_GAMES = 48, 1200
_SECONDS_PER_RUN, _SECONDS_IN_ALL, _SHARE_OF_TRAINING = 1.8, 30.0, 0.03
"""The games of a last checkpoint may take the longest of these, by the estimate for one core."""
_OPENINGS, _OPENING_PLIES = 500, 2


class Tournament:
    """The players of some runs, on the games of one factory."""

    def __init__(
        self, entries: Sequence[Entry], factory: AgentFactory, settings: RatingSettings
    ) -> None:
        self._entries = entries
        self._factory = factory
        self._seed = settings.seed
        self._players = {p.name: (p, entry) for entry in entries for p in entry.players.values()}
        self.solo = factory.games[0].seats == 1
        self._all_search = all(entry.about.network for entry in entries)
        self._searches = self._choose_searches(settings.simulations)
        self.games = settings.games or self._affordable_games()
        """Those of each run's last checkpoint."""
        self._size = 2 * math.ceil(self.games / _MATCHES_AT_THE_END / 2)
        self.warnings: list[str] = []
        self.new_games = 0
        self._records = self._stored_records()

    @property
    def search(self) -> str:
        """How all its players search, in words."""
        words = [describe_search(NO_AIDS, simulations) for simulations in self._searches]
        search = " in half of the games, and else ".join(words)
        if any(self._searches) and not self._all_search:
            return f"{search}, except for learners that cannot search"
        return search

    @property
    def all_games(self) -> int:
        return sum(map(self._games_in, self._records))

    def rate(self, workers: Callable[[], Workers]) -> Scale:
        """Return each player's Elo, or in a game for one its mean return."""
        if self.solo:
            self._play(self._missing_solo_games(), "playing", workers)
            return self._mean_returns()
        played = [(record.players, self._games_in(record)) for record in self._records]
        planner = Planner(played, self._size, stream(self._seed, "pairings"))
        lasts = {entry.last.name: entry.group for entry in self._entries if entry.run.finished}
        first = planner.top_up(lasts, self.games // 2, {})
        for entry in self._entries:
            names = [player.name for player in entry.players.values()]
            first += planner.ladder([RANDOM, *names])
            first += planner.ladder([entry.first.name, entry.last.name])
        self._play(first, "round 1 of 2", workers)
        elo = self._elo()
        ratings = {name: float(elo.values[index]) for name, index in elo.place.items()}
        second = planner.top_up(lasts, self.games, ratings)
        everybody = {name: name for name in self._players}
        second += planner.top_up(everybody, _MATCHES_ON_THE_WAY * self._size, ratings)
        self._play(second, "round 2 of 2", workers)
        return self._elo() if second else elo

    def _choose_searches(self, asked: int | None) -> list[int]:
        """Return the simulations of the searches that share the games evenly.

        Where no opponent answers it, a search scores well with any network. But only a search
        shows what the values are worth. So a game for one is played both ways.
        """
        if asked is not None:
            return [asked]
        if not self._all_search:
            return [0]
        return [SIMULATIONS, 0] if self.solo else [SIMULATIONS]

    def _elo(self) -> Scale:
        meetings = [Meeting.of(*met.players, np.array(met.results)) for met in self._records]
        scale = fit_elo(meetings)
        return scale._replace(values=scale.values - scale.values[scale.place[RANDOM]])

    def _missing_solo_games(self) -> list[Pairing]:
        """A match is a pair of players even here, so `random` plays beside each, unrated."""
        ends = {player.name for entry in self._entries for player in (entry.first, entry.last)}
        returns = self._returns()
        pairings = []
        for name in self._players:
            quota = self.games if name in ends else _MATCHES_ON_THE_WAY * self._size
            pairings += [(name, RANDOM)] * math.ceil((quota - len(returns[name])) / self._size)
        return pairings

    def _returns(self) -> dict[str, list[float]]:
        returns: dict[str, list[float]] = defaultdict(list)
        for record in self._records:
            returns[record.players[0]] += record.results
        return returns

    def _mean_returns(self) -> Scale:
        returns = self._returns()
        means = np.array([np.mean(points) for points in returns.values()])
        variances = [np.var(points, ddof=1) / len(points) for points in returns.values()]
        return Scale({name: index for index, name in enumerate(returns)}, means, np.diag(variances))

    def _games_in(self, record: Record) -> int:
        return len(record.results) * (1 if self.solo else 2)

    def _affordable_games(self) -> int:
        entries = self._entries
        networks = [entry.about.network for entry in self._entries]
        size = statistics.mean(network.relative_size if network else 1 for network in networks)
        costs = [cost_of(game) for game in self._factory.games]
        game = statistics.mean(cost.plies * cost.simulation(size) for cost in costs)
        game *= 1 + statistics.mean(self._searches)
        training = statistics.median(entry.run.last_number("time/seconds") for entry in entries)
        per_entry = _SECONDS_IN_ALL / len(entries)
        seconds = max(_SECONDS_PER_RUN, per_entry, _SHARE_OF_TRAINING * training)
        unit = 2 * _MATCHES_AT_THE_END
        return min(_MOST_GAMES, max(_FEWEST_GAMES, unit * round(seconds / game / unit)))

    def _conditions(self, pairing: Pairing) -> str:
        """Return a hash of all that a match depends on, beside its players' weights."""
        entries = [self._players[name][1] for name in pairing if name != RANDOM]
        code = sorted({digest for entry in entries for digest in entry.code})
        game, boards = self._factory.game, [str(game.board) for game in self._factory.games]
        parts = [game.label, str(sorted(game.arguments.items())), *boards, *code]
        return f"{derive_seed(self._seed, *self._searches, *parts):x}"

    def _stored_records(self) -> list[Record]:
        """Return the earlier matches among these players, under these conditions."""
        records = {}
        known = {RANDOM, *self._players}
        for entry in self._entries:
            for record in read_records(entry.run.folder):
                present = known.issuperset(record.players)
                if present and record.conditions == self._conditions(record.players):
                    records[frozenset(record.players), record.number] = record
        return list(records.values())

    def _play(self, pairings: list[Pairing], label: str, workers: Callable[[], Workers]) -> None:
        if not pairings:
            return
        numbered = self._numbered(pairings)
        console.remark(f"Rating, {label}: {len(pairings) * self._size:,} games.")
        matches = (match for entry in numbered for match in self._matches(*entry))
        played = play_matches(matches, workers())
        with console.Bar("rating", len(pairings)) as bar:
            for done, (pairing, number) in enumerate(numbered, 1):
                by_game = [self._results(game, next(played)) for game, _ in self._parts]
                results = [result for part in by_game for result in part]
                self._keep(pairing, number, results)
                bar.advance(1)
                bar.doing = f"rating: {done} of {len(pairings)} matches are played"

    def _numbered(self, pairings: Sequence[Pairing]) -> list[tuple[Pairing, int]]:
        """Number each match after the earlier ones of its players, so that it gets new openings."""
        free: dict[frozenset[str], int] = defaultdict(int)
        for record in self._records:
            rivals = frozenset(record.players)
            free[rivals] = max(free[rivals], record.number + 1)
        numbered = []
        for pairing in pairings:
            numbered.append((pairing, free[frozenset(pairing)]))
            free[frozenset(pairing)] += 1
        return numbered

    def _matches(self, pairing: Pairing, number: int) -> Iterator[Match]:
        """Yield the parts of a match. Each draws its own openings and dice."""
        pairs = math.ceil(self._size / (1 if self.solo else 2) / len(self._parts))
        for game, simulations in self._parts:
            pool = self._openings[game]
            seed = derive_seed(self._seed, str(game.board), simulations, number, *pairing)
            rows = stream(seed, "openings").permutation(len(pool.positions))[:pairs]
            openings = Openings(pool.positions[rows], pool.description)
            players = self._agent(pairing[0], simulations), self._agent(pairing[1], simulations)
            yield Match(game, players, openings, seed, 2 * pairs)

    @cached_property
    def _openings(self) -> dict[Game, Openings]:
        """A game for one that has dice varies by itself, so it is played from its start."""
        openings = {}
        for game in self._factory.games:
            rng = stream(self._seed, "openings", str(game.board))
            if self.solo and game.has_chance:
                openings[game] = random_openings(game, 0, 1, rng)
            else:
                openings[game] = varied_openings(game, _OPENING_PLIES, _OPENINGS, rng)
        return openings

    @cached_property
    def _parts(self) -> list[tuple[Game, int]]:
        """A match is split over the boards and the searches."""
        return list(itertools.product(self._factory.games, self._searches))

    def _agent(self, name: str, simulations: int) -> Agent:
        if name == RANDOM:
            return RandomAgent()
        player, _ = self._players[name]
        return self._factory.playing(player.checkpoint, simulations, NO_AIDS)

    def _results(self, game: Game, played: Played) -> list[float]:
        return (own_returns(game, played) if self.solo else pair_scores(played.scores)).tolist()

    def _keep(self, pairing: Pairing, number: int, results: list[float]) -> None:
        conditions = self._conditions(pairing)
        record = Record(conditions=conditions, players=pairing, number=number, results=results)
        self._records.append(record)
        self.new_games += self._games_in(record)
        folder = self._players[pairing[0]][1].run.folder
        try:
            append_record(folder, record)
        except OSError as error:
            self.warnings = [
                f"the matches cannot be kept in {folder} ({error.strerror}), so the next report "
                "will play them again."
            ]
