"""Play matches: many games in lockstep, cut into jobs."""

import copy
import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.base.seeds import Rng, stream
from azero.games.game import Game
from azero.games.playouts import MAX_PLIES
from azero.games.positions import Positions
from azero.workers.workers import Job, Workers


@dataclass(frozen=True)
class Played:
    """G finished games. Game 2i has the first-named player first, 2i + 1 second, on opening i."""

    ends: Positions
    """The final positions, with every move from the start."""
    scores: Array
    """float64[G]: 1, 0.5 or 0 for the first-named player."""
    numbers: Array
    """int64[G]: each game's number in its match."""
    seconds: float
    """Time spent playing, summed over the workers."""
    work: int
    """The players' effort; see `Agent.work`."""
    error: AzeroError | None = None
    """What cut a job short."""

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        """Return several runs of games as one."""
        return cls(
            Positions.join([part.ends for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            sum(part.seconds for part in parts),
            sum(part.work for part in parts),
        )

    @property
    def pair_scores(self) -> Array:
        """The mean score of each complete pair."""
        return self.scores[: len(self.scores) // 2 * 2].reshape(-1, 2).mean(axis=1)


@dataclass(frozen=True)
class Match:
    """Two players meet on each opening from both seats."""

    game: Game
    players: tuple[Agent, Agent]
    openings: Positions
    seed: int
    games: int | None = None
    """Twice the openings, or one fewer."""

    def jobs(self) -> list[Job[Played]]:
        """Cut the match into jobs, whose sizes depend on the match alone."""
        games = self.games or 2 * len(self.openings)
        serial = any(player.one_game_at_a_time for player in self.players)
        size = 2 * (4 if serial else min(512, max(25, math.ceil(games / 16))))
        play = _play_in_turn if serial else _play_together
        jobs: list[Job[Played]] = []
        for first in range(0, games, size):
            numbers = np.arange(first, min(games, first + size))
            starts, rng = self.openings[numbers // 2], stream(self.seed, first)
            jobs.append(partial(_job, play, self.game, self.players, starts, numbers, rng))
        return jobs


def play_matches(
    matches: Sequence[Match], workers: Workers, on_games: Callable[[int], object] = int
) -> Iterator[Played]:
    """Play all matches at once, and yield them in order.

    Whatever cuts a match short, its finished games are yielded before the error is raised.
    """
    jobs = [match.jobs() for match in matches]
    results = workers.map(itertools.chain.from_iterable(jobs))
    for own in jobs:
        parts: list[Played] = []
        try:
            for part in itertools.islice(results, len(own)):
                parts.append(part)
                on_games(len(part.scores))
                if part.error:
                    raise part.error
        except (AzeroError, KeyboardInterrupt):
            if any(len(part.scores) for part in parts):
                yield Played.join(parts)
            raise
        yield Played.join(parts)


Pair = tuple[Agent, Agent]
Play = Callable[[Game, Pair, Positions, Array, Rng], Iterator[Positions]]


def _job(
    play: Play, game: Game, players: Pair, starts: Positions, numbers: Array, rng: Rng
) -> Played:
    players = copy.copy(players[0]), copy.copy(players[1])  # nothing carries over between jobs
    began, finished, error = time.perf_counter(), [starts[:0]], None
    try:
        for ends in play(game, players, starts, numbers % 2, rng):
            finished.append(ends)
    except AzeroError as fault:
        error = fault
    finally:
        for player in players:
            player.close()
    ends = Positions.join(finished)
    numbers = numbers[: len(ends)]
    scores = (1 + game.survey(ends.states).result * (1 - 2 * (numbers % 2))) / 2
    work = players[0].work + players[1].work
    return Played(ends, scores, numbers, time.perf_counter() - began, work, error)


def _play_in_turn(
    game: Game, players: Pair, starts: Positions, seats: Array, rng: Rng
) -> Iterator[Positions]:
    for row in range(len(starts)):
        yield from _play_together(game, players, starts[row : row + 1], seats[row : row + 1], rng)


def _play_together(
    game: Game, players: Pair, starts: Positions, seats: Array, rng: Rng
) -> Iterator[Positions]:
    """Play games to their end. `seats` is that of the first-named player in each."""
    states, ply = starts.states.copy(), starts.history.shape[1]
    history = starts.history
    rows = np.arange(len(states))
    while len(rows := rows[(survey := game.survey(states[rows])).open]):
        if ply >= MAX_PLIES:
            raise AzeroError(f"a game of {game.name} did not end within {MAX_PLIES} moves.")
        if ply == history.shape[1]:
            history = np.pad(history, ((0, 0), (0, 32)), constant_values=-1)
        movers = survey.player[survey.open] ^ seats[rows]
        for index, player in enumerate(players):
            if len(own := rows[movers == index]):
                before = states[own]
                history[own, ply] = actions = player.act(game, before, rng, history[own, :ply])
                states[own] = game.step_batch(before, actions)
        ply += 1
    yield Positions(states, history[:, :ply])
