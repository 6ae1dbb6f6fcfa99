"""A tournament: who meets whom on which board, and all that comes of it."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from azero.agents.specs import PlayerSettings, Roster, Spec, minimax_for, read_spec
from azero.arena.exam import Exam
from azero.arena.match import Match, Played, play_matches
from azero.arena.openings import openings
from azero.arena.results import MatchResult, summarize
from azero.arena.verdict import PlayerVerdict, judge_player
from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.seeds import derive_seed, stream
from azero.base.settings import Texts
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.solver import OutOfReachError
from azero.net.checkpoint import Checkpoint
from azero.workers.workers import Workers

MAX_GAMES = 2_000_000
"""In all matches together. Every game's moves are kept."""


class TournamentConfig(PlayerSettings):
    """Who plays, where, and how often."""

    players: Texts = Field(default=[], max_length=64)
    """Player specs. Several play a round robin; one alone meets the baselines."""
    against: Texts = Field(default=[], max_length=64)
    """Opponents for a gauntlet: each of players meets each of these."""
    ladder: bool = False
    """Replace a run folder by all its checkpoints. Each meets the next, and the opponents."""
    boards: Texts = Field(default=[])
    """Boards, such as [3x3,8x8k5]. Empty: those of the checkpoints in play."""
    games: int = Field(default=100, ge=1, le=1_000_000)
    """Games per match, both seats counted."""
    opening_plies: int = Field(default=2, ge=0, le=200)
    """Random moves that start each pair of games."""
    verdict: Literal["auto", True, False] = "auto"
    """Judge each player against perfect play. auto: on boards that solve quickly, engines apart."""


@dataclass
class Outcome:
    """What a tournament has produced so far."""

    results: list[MatchResult] = field(default_factory=list)
    records: list[tuple[Match, Played]] = field(default_factory=list)
    """The games behind each of `results`."""
    verdicts: list[PlayerVerdict] = field(default_factory=list)


class Tournament:
    """Checks its config and loads its players at once. `play` and `judge` then fill `outcome`."""

    def __init__(
        self, config: TournamentConfig, players: Sequence[Spec] = (), games: Sequence[Game] = ()
    ) -> None:
        """`players` and `games` stand in for the config's, where a caller has them as objects."""
        if not (players or config.players):
            raise InputError(
                "name the players, as in players=[rules,random] or players=[runs/NAME]"
            )
        self.config, self.outcome = config, Outcome()
        self._players = list(players or map(read_spec, config.players))
        self._against = [read_spec(text) for text in config.against]
        if config.ladder:
            self._players = [rung for spec in self._players for rung in _rungs(spec)]
        self.roster = Roster(self._players + self._against, config, games or config.boards)
        self._pairings = [(game, pair) for game in self.roster.games for pair in self._pairs(game)]
        self.games = len(self._pairings) * config.games
        if self.games > MAX_GAMES:
            raise InputError(
                f"{len(self._pairings)} matches of {config.games:,} games are over the limit of "
                f"{MAX_GAMES:,} games. Lower games, or split the command."
            )
        self._matches = [self._match(game, *pair) for game, pair in self._pairings]

    @property
    def device(self) -> str:
        """Where the networks run, or the CPU if there are none."""
        networks = any(spec.uses_network for spec in self._players + self._against)
        return self.roster.device if networks else "cpu"

    def play(self, workers: Workers, on_games: Callable[[int], object] = int) -> None:
        """Play all matches. After an error, `outcome` has the games that were finished."""
        values: dict[Game, Array | None] = {}
        for index, played in enumerate(play_matches(self._matches, workers, on_games)):
            (game, (first, second)), match = self._pairings[index], self._matches[index]
            if game not in values:
                values[game] = self._opening_values(match)
            names = first.text, second.text
            self.outcome.results.append(summarize(match, names, played, values[game]))
            self.outcome.records.append((match, played))

    def _pairs(self, game: Game) -> list[tuple[Spec, Spec]]:
        players, against = self._players, self._against
        if not against and (len(players) == 1 or self.config.ladder):
            against = [read_spec(text) for text in ("random", "rules", minimax_for(game))]
            if len(players) == 1 and players[0].kind == "checkpoint" and players[0].uses_network:
                against.append(read_spec(f"untrained:{players[0].number}"))
        pairs = list(itertools.product(players, against))
        if self.config.ladder:
            pairs += itertools.pairwise(reversed(players))
        elif not against:
            pairs += itertools.combinations(players, 2)
        # With a spec listed twice, its other matches would come twice as well.
        unique: dict[frozenset[str], tuple[Spec, Spec]] = {}
        for first, second in pairs:
            unique.setdefault(frozenset((first.text, second.text)), (first, second))
        return list(unique.values())

    def _match(self, game: Game, first: Spec, second: Spec) -> Match:
        config, board = self.config, str(game.board)
        rng = stream(config.seed, "openings", board)  # every match of a board has the same ones
        starts = openings(game, config.opening_plies, (config.games + 1) // 2, rng)
        players = self.roster.agent(first, game, second), self.roster.agent(second, game, first)
        seed = derive_seed(config.seed, board, first.kind, first.number, second.kind, second.number)
        return Match(game, players, starts, seed, config.games)

    def _opening_values(self, match: Match) -> Array | None:
        """Solve the openings where that is quick, or where an exact player has just done it."""
        game = match.game
        exact = any(spec.text == "minimax" for spec in self._players + self._against)
        if not (game.solvable or exact or self.config.verdict is True):
            return None
        states, rows = np.unique(match.openings.states, axis=0, return_inverse=True)
        try:
            return make_solver(game).values(states)[rows]
        except OutOfReachError:
            return None

    def judge(self, workers: Workers) -> None:
        """Give each player its exact verdict, on the boards that allow one."""
        forced, seed = self.config.verdict is True, self.config.seed
        specs = {s.text: s for s in self._players + self._against if forced or s.kind != "engine"}
        games = [g for g in self.roster.games if forced or (self.config.verdict and g.solvable)]
        rival = next((spec for spec in specs.values() if spec.checkpoint), None)
        try:
            jobs = [
                partial(judge_player, name, self.roster.agent(spec, exam.game, rival), exam, seed)
                for exam in workers.map(partial(Exam.solve, game, seed) for game in games)
                for name, spec in specs.items()
            ]
            for verdict in workers.map(jobs):
                self.outcome.verdicts.append(verdict)
        except OutOfReachError:
            raise InputError(
                "the exact verdict is out of reach on one of these boards. Use verdict=false."
            ) from None


def _rungs(spec: Spec) -> list[Spec]:
    """Return every stored checkpoint of a run folder, oldest first."""
    paths = sorted(spec.path.glob("checkpoints/*.safetensors")) if spec.path else []
    if not paths:
        raise InputError(
            f"ladder=true needs run folders with checkpoints in players, and {spec.text} is none. "
            "Put other opponents in against."
        )
    return [
        replace(spec, text=f"{path}:{spec.number}", checkpoint=Checkpoint.load(path), path=path)
        for path in paths
    ]
