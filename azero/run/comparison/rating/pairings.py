"""Who meets whom in a rating. Only matches that are still missing are asked for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from azero.base.seeds import Rng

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

    def top_up(
        self, sides: Mapping[str, str], quota: int, elo: Mapping[str, float]
    ) -> list[Pairing]:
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
