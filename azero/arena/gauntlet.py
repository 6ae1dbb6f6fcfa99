"""The fixed opponents, openings and exams that a run's networks are measured on."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from azero.agents.agent import Agent
from azero.agents.factory import AgentFactory
from azero.agents.spec import read_spec
from azero.arena.exact import Exam
from azero.arena.match import Match, Played, play_matches
from azero.arena.openings import Openings, random_openings
from azero.base.arrays import derive_seed, stream
from azero.games.game import Game
from azero.workers.workers import Workers

Opponents = Callable[[Game], Sequence[str]]


class Gauntlet:
    """Plays an agent against baselines on every board of a run."""

    def __init__(self, factory: AgentFactory, workers: Workers) -> None:
        self.factory = factory
        self.games = factory.games
        self.workers = workers
        self.spec = cache(read_spec)
        """Reads a player spec once, so that a checkpoint stays the same opponent."""

    def play(self, matches: Mapping[str, Match]) -> dict[str, Played]:
        """Play matches to their end, and return their games under the same keys."""
        return dict(zip(matches, play_matches(list(matches.values()), self.workers), strict=True))

    def random_openings(self, pairs: int, plies: int, seed: int) -> dict[Game, Openings]:
        """Return openings for each board. The same `seed` gives the same ones."""
        return {g: random_openings(g, plies, pairs, stream(seed, str(g.board))) for g in self.games}

    def matches(
        self, agent: Agent, opponents: Opponents, openings: Mapping[Game, Openings], seed: int
    ) -> dict[str, Match]:
        """Return the agent's matches, by "board/opponent"."""
        matches = {}
        for game, starts in openings.items():
            for spec in opponents(game):
                key = f"{game.board}/{spec}"
                opponent = self.factory.agent(self.spec(spec), game)
                matches[key] = Match(game, (agent, opponent), starts, derive_seed(seed, key))
        return matches

    @cached_property
    def exams(self) -> dict[Game, Exam]:
        """For each board that is small enough, all its positions with their solutions."""
        exams = {game: Exam.of_everything(game) for game in self.games if game.solvable}
        return {game: exam for game, exam in exams.items() if exam}

    def mistake_rate(self, agent: Agent) -> float:
        rates = [exam.mistake_rate(agent, stream("exam")) for exam in self.exams.values()]
        return float(np.mean(rates))
