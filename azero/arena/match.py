"""Play matches: who sits where, and many games in lockstep, cut into tasks.

Games 2i and 2i + 1 are a pair, with the same opening and the same dice. In each, one player has a
single seat, and the other player has all the rest. The first-named is that *lone* player in the
first game, and its opponent in the second. So equal players score 0.5, however many seats there
are. With two seats the lone one is the first. With more, it moves on from pair to pair.
"""

import copy
import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from azero.agents.agent import Agent
from azero.agents.playing import Pair, play_games, returns_of
from azero.arena.openings import Openings
from azero.base.arrays import Array, Rng, stream
from azero.base.errors import AzeroError
from azero.games.game import Game
from azero.games.positions import Positions
from azero.workers.workers import Task, Workers


def lone_seats(game: Game, numbers: Array) -> Array:
    """Return the lone player's seat in each of these games."""
    return numbers // 2 % game.seats if game.seats > 2 else np.zeros_like(numbers)


def lineups(game: Game, numbers: Array) -> Array:
    """Return [G, seats]: 0 where the first-named player sits, and 1 where its opponent does."""
    lone = np.arange(game.seats) == lone_seats(game, numbers)[:, None]
    return np.where(lone, numbers[:, None] % 2, 1 - numbers[:, None] % 2)


def _lone_returns(game: Game, numbers: Array, returns: Array) -> Array:
    """Pick the lone player's return out of each game's, [G, seats]."""
    return returns[np.arange(len(numbers)), lone_seats(game, numbers)]


def pair_returns(game: Game, numbers: Array, returns: Array) -> Array:
    """Return [pairs, 2]: what each player got as the lone one. Of two seats, both count."""
    whole = len(numbers) // 2 * 2
    numbers = numbers[:whole]
    returns = returns[:whole].astype(float)
    alone = _lone_returns(game, numbers, returns).reshape(-1, 2)
    return (alone + returns[:, 1].reshape(-1, 2)[:, ::-1]) / 2 if game.seats == 2 else alone


def scores_of(game: Game, numbers: Array, returns: Array) -> Array:
    """Return 1, 0.5 or 0 for the first-named player.

    The lone player wins if it gets more than the other seats do on average. In a game for one,
    it wins if it gets more than its opponent did with the same dice.
    """
    returns = returns.astype(float)
    lone = _lone_returns(game, numbers, returns)
    if game.seats == 1:
        leads = lone - lone[np.arange(len(lone)) ^ 1]
    else:
        leads = (lone[:, None] - returns).sum(axis=1)
    return (1 + np.sign(leads) * (1 - 2 * (numbers % 2))) / 2


@dataclass(frozen=True)
class Played:
    """G finished games. Games 2i and 2i + 1 are a pair: the first-named player starts the first."""

    ends: Positions
    """The final positions, with every move from the start."""
    scores: Array
    """float64[G]: 1, 0.5 or 0 for the first-named player."""
    numbers: Array
    """int64[G]: each game's number in its match."""
    seconds: float
    """Time spent playing, summed over the workers."""
    error: AzeroError | None = None
    """What cut a task short."""

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        return cls(
            Positions.join([part.ends for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            sum(part.seconds for part in parts),
        )


def pair_scores(scores: Array) -> Array:
    return scores[: len(scores) // 2 * 2].reshape(-1, 2).mean(axis=1)


def own_returns(game: Game, played: Played) -> Array:
    """Return what the first-named player got in each pair of games for points."""
    return pair_returns(game, played.numbers, game.returns_batch(played.ends.states))[:, 0]


def games_per_task(games: int) -> int:
    """Return how many games of a match run in lockstep."""
    return 2 * min(512, max(25, math.ceil(games / 16)))


@dataclass(frozen=True)
class Match:
    """Two players meet twice on each opening, with their seats exchanged."""

    game: Game
    players: tuple[Agent, Agent]
    openings: Openings
    seed: int
    games: int | None = None
    """By default twice the openings. None comes again before all have come."""
    dice: int | None = None
    """The seed of the dice, for matches that should share them. By default it is `seed`."""

    def opening_rows(self, numbers: Array) -> Array:
        """Return which opening each of these games starts from."""
        return numbers // 2 % len(self.openings.positions)

    def optima(self, numbers: Array) -> Array:
        """Return the highest return that each of these games can have, or NaN if it is unknown."""
        if self.openings.optima is None:
            return np.full(len(numbers), np.nan)
        return self.openings.optima[self.opening_rows(numbers)]

    def tasks(self) -> Iterator[Task[Played]]:
        """Cut the match into tasks, whose sizes depend on the match alone."""
        games = self.games or 2 * len(self.openings.positions)
        serial = any(player.one_game_at_a_time for player in self.players)
        size = 8 if serial else games_per_task(games)
        dice_seed = self.seed if self.dice is None else self.dice
        for first in range(0, games, size):
            numbers = np.arange(first, min(games, first + size))
            starts = self.openings.positions[self.opening_rows(numbers)]
            rolling = numbers.tolist() if self.game.has_chance else []
            dice = [stream(dice_seed, "dice", number // 2) for number in rolling]
            rng = stream(self.seed, first)
            yield partial(_task, self.game, self.players, starts, numbers, rng, dice)


def play_parts(matches: Iterable[Match], workers: Workers) -> Iterator[tuple[int, Played]]:
    """Play all matches at once. Yield each task's games in order, with the index of their match.

    The games that a failing task had finished are yielded before its error is raised.
    """
    index = -1
    for part in workers.map(task for match in matches for task in match.tasks()):
        if len(part.numbers):
            if part.numbers[0] == 0:
                index += 1
            yield index, part
        if part.error:
            raise part.error


def play_matches(matches: Iterable[Match], workers: Workers) -> Iterator[Played]:
    """Yield each match's games, which must fit in memory."""
    by_match = itertools.groupby(play_parts(matches, workers), lambda item: item[0])
    return (Played.join([part for _, part in parts]) for _, parts in by_match)


def _task(
    game: Game, players: Pair, starts: Positions, numbers: Array, rng: Rng, dice: list[Rng]
) -> Played:
    players = copy.copy(players[0]), copy.copy(players[1])  # nothing carries over between tasks
    began = time.perf_counter()
    finished = [starts[:0]]
    error = None
    try:
        for ends in play_games(game, players, starts, lineups(game, numbers), rng, dice):
            finished.append(ends)
    except AzeroError as fault:
        error = fault
    finally:
        for player in players:
            player.close()
    ends = Positions.join(finished)
    numbers = numbers[: len(ends)]
    scores = scores_of(game, numbers, returns_of(game, ends))
    return Played(ends, scores, numbers, time.perf_counter() - began, error)
