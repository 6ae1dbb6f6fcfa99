"""The fixed opponents, openings and exams that a run's networks are measured on."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from azero.agents.agent import Agent
from azero.agents.specs import Roster, read_spec
from azero.arena.exam import Exam
from azero.arena.match import Match, Played, play_matches
from azero.arena.openings import distinct_openings
from azero.base.seeds import derive_seed, stream
from azero.games.game import Game
from azero.workers.workers import Workers

Opponents = Callable[[Game], Sequence[str]]


class Panel:
    """Plays an agent against baselines on every board of a run, and counts the work."""

    def __init__(self, roster: Roster, workers: Workers) -> None:
        self.roster, self.games, self.workers = roster, roster.games, workers
        self.work = 0
        self.spec = cache(read_spec)
        """Reads a player spec once, so that a checkpoint stays the same opponent."""

    def play(self, matches: Sequence[Match]) -> list[Played]:
        """Play matches to their end."""
        results = list(play_matches(matches, self.workers))
        self.work += sum(played.work for played in results)
        return results

    def meet(
        self, agent: Agent, opponents: Opponents, pairs: int, plies: int, seed: int
    ) -> dict[str, tuple[Match, Played]]:
        """Return the matches by "board/opponent". The same `seed` gives the same openings."""
        matches = {}
        for game in self.games:
            starts = distinct_openings(game, plies, pairs, stream(seed, str(game.board)))
            for spec in opponents(game):
                key, opponent = f"{game.board}/{spec}", self.roster.agent(self.spec(spec), game)
                matches[key] = Match(game, (agent, opponent), starts, derive_seed(seed, key))
        results = self.play(list(matches.values()))
        return dict(zip(matches, zip(matches.values(), results, strict=True), strict=True))

    @cached_property
    def exams(self) -> list[Exam]:
        """The solved positions of the boards that have some. They are the same in every run."""
        return [Exam.solve(game, seed=0) for game in self.games if game.solvable]

    def mistake_rate(self, agent: Agent) -> float:
        """Return the agent's mean mistake rate over `exams`."""
        return float(np.mean([exam.mistake_rate(agent, stream("exam")) for exam in self.exams]))
