"""What a match's games add up to. They are counted as they come, without their moves."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from azero.agents.spec import Entrant
from azero.arena.gaps import Gap
from azero.arena.match import Match, Played, lone_seats, pair_returns, pair_scores
from azero.arena.statistics import mean_interval, score_interval
from azero.base.arrays import Array
from azero.base.settings import flatten
from azero.games.positions import Positions


@dataclass(frozen=True)
class Tally:
    """Games won, drawn and lost."""

    wins: int
    draws: int
    losses: int

    @classmethod
    def of(cls, scores: Array) -> "Tally":
        """Count scores of 1, 0.5 and 0."""
        return cls(*(int((scores == score).sum()) for score in (1, 0.5, 0)))

    def __str__(self) -> str:
        return f"{self.wins}/{self.draws}/{self.losses}"


@dataclass(frozen=True)
class MeanReturn:
    """What a player got on average, with a 95% interval. One game gives no interval."""

    mean: float
    low: float | None
    high: float | None

    def __str__(self) -> str:
        digits = 0 if abs(self.mean) >= 100 else 2
        mean, low, high = (f"{x or 0:z.{digits}f}" for x in (self.mean, self.low, self.high))
        return mean if self.low is None else f"{mean} ({low} to {high})"


@dataclass(frozen=True)
class MatchResult:
    """One entry of `results.json`. Counts are from the side of the first of `players`."""

    board: str
    players: tuple[str, str]
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_interval: tuple[float, float]
    as_first: Tally
    as_second: Tally
    moves: dict[str, float]
    distinct_games: int
    independent_pairs: int
    """The pairs that the interval rests on."""
    seconds: float
    below_value: tuple[int, int] | None
    """For each player, the games that ended worse than their solved opening's value."""
    openings: str = ""
    """How the openings were chosen, in words."""
    searches: tuple[str, str] = ("", "")
    """Each player's simulations and aids, in words. Empty where its spec says it all."""
    from_records: tuple[bool, bool] = (False, False)
    """Whether each player learned from game records, and not from self-play alone."""
    stopped: int = 0
    """The games that reached their limit of moves."""
    seats: int = 2
    returns: tuple[MeanReturn, MeanReturn] | None = None
    """In a game for points: each player's, in the games where it had a single seat."""
    gaps: tuple[Gap, Gap] | None = None
    """In a game for one, on instances with known optima: each player's."""


_PAIRS = {
    "players": ("player", "opponent"),
    "score_interval": ("score_low", "score_high"),
    "below_value": ("player_below_value", "opponent_below_value"),
    "searches": ("player_search", "opponent_search"),
    "from_records": ("player_from_records", "opponent_from_records"),
}


_MEASURES = {"returns": "return", "gaps": "gap"}
"""The keys that hold figures for each player, and what their columns are called."""


def flat_result(result: MatchResult) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in flatten(asdict(result)).items():
        if measure := _MEASURES.get(key):
            for side, figures in zip(_PAIRS["players"], value or (), strict=False):
                row |= {f"{side}_{measure}_{name}": number for name, number in figures.items()}
        elif key in _PAIRS:
            row |= zip(_PAIRS[key], value or (None, None), strict=True)
        else:
            row[key.replace(".", "_")] = value
    return row


_GAME = np.dtype([("score", np.float32), ("length", np.int32), ("digest", np.int64)])


class Scoreboard:
    """Keeps a few numbers for each game of one match."""

    def __init__(self, match: Match, entrants: tuple[Entrant, Entrant]) -> None:
        self.match, self.entrants = match, entrants
        self._parts: list[Array] = []
        self._returns: list[Array] = []
        self._seconds, self._stopped = 0.0, 0

    @property
    def has_games(self) -> bool:
        return bool(self._parts)

    def add(self, played: Played) -> "Scoreboard":
        """Count the match's next games."""
        game = self.match.game
        ends = played.ends
        games = np.zeros(len(played.scores), _GAME)
        if game.has_returns:
            returns = game.returns_batch(ends.states)
            self._returns.append(pair_returns(game, played.numbers, returns))
        self._stopped += int((game.survey(ends.states).open & ~ends.resigned).sum())
        games["score"], games["length"] = played.scores, played.ends.plies
        games["digest"] = _digests(played.ends)
        self._parts.append(games)
        self._seconds += played.seconds
        return self

    def result(self, opening_values: Array | None = None) -> MatchResult:
        """Add up at least one game. `opening_values` are true results for the first player."""
        games = np.concatenate(self._parts)
        first, second = self.entrants
        scores = games["score"].astype(float)
        lengths = games["length"]
        numbers = np.arange(len(games))
        seats = numbers % 2
        openings = self.match.opening_rows(numbers)
        seatings = openings * self.match.game.seats + lone_seats(self.match.game, numbers)
        independent = _independent_pairs(seatings, games["digest"])
        low, high = score_interval(pair_scores(scores), independent)
        score = float(scores.mean())
        below = None
        if opening_values is not None:
            due = (1 + opening_values[openings] * (1 - 2 * seats)) / 2
            below = int((scores < due).sum()), int((scores > due).sum())
        return MatchResult(
            board=str(self.match.game.board),
            players=(first.name, second.name),
            games=len(games),
            **vars(Tally.of(scores)),
            score=score,
            score_interval=(min(low, score), max(high, score)),
            as_first=Tally.of(scores[seats == 0]),
            as_second=Tally.of(scores[seats == 1]),
            moves={
                "mean": float(lengths.mean()),
                "min": int(lengths.min()),
                "max": int(lengths.max()),
            },
            distinct_games=len(np.unique(games["digest"])),
            independent_pairs=independent,
            seconds=round(self._seconds, 3),
            below_value=below,
            openings=self.match.openings.description,
            searches=(first.search, second.search),
            from_records=(first.from_records, second.from_records),
            stopped=self._stopped,
            seats=self.match.game.seats,
            returns=self._mean_returns(games["digest"], independent),
            gaps=self._gaps(games["digest"], independent),
        )

    def _mean_returns(self, digests: Array, pairs: int) -> tuple[MeanReturn, MeanReturn] | None:
        if not (self.match.game.has_returns and pairs):
            return None
        returns = np.concatenate(self._returns)
        sides = []
        for side in (0, 1):
            mean = float(returns[:, side].mean())
            independent = self._independent(digests[side::2], pairs)
            ends = mean_interval(returns[:, side], independent) if independent > 1 else (None, None)
            sides.append(MeanReturn(mean, *ends))
        return sides[0], sides[1]

    def _gaps(self, digests: Array, pairs: int) -> tuple[Gap, Gap] | None:
        if self.match.openings.optima is None or not pairs:
            return None
        returns = np.concatenate(self._returns)
        optima = self.match.optima(2 * np.arange(len(returns)))
        first = Gap.of(returns[:, 0], optima, self._independent(digests[0::2], pairs))
        second = Gap.of(returns[:, 1], optima, self._independent(digests[1::2], pairs))
        return (first, second) if first and second else None

    def _independent(self, digests: Array, pairs: int) -> int:
        """A puzzle that a player solves in the same way again is no new evidence."""
        if self.match.game.seats == 1 and not self.match.game.has_chance:
            return min(pairs, len(np.unique(digests)))
        return pairs


def _digests(ends: Positions) -> Array:
    """Return a number for each game, which only the same game shares."""
    games = (
        moves[moves >= 0].tobytes() + state.tobytes()
        for moves, state in zip(ends.history, ends.states, strict=True)
    )
    digests = b"".join(hashlib.blake2b(game, digest_size=8).digest() for game in games)
    return np.frombuffer(digests, np.int64)


def _independent_pairs(openings: Array, digests: Array) -> int:
    """Count pairs as evidence. Where an opening always gave the same two games, they count once.

    That covers players without randomness, and those whose choices were all forced.
    """
    end = len(digests) // 2 * 2
    pairs = np.column_stack([openings[0:end:2], digests[0:end:2], digests[1:end:2]])
    times_played = np.bincount(pairs[:, 0])
    variants = np.bincount(np.unique(pairs, axis=0)[:, 0])
    return int(np.where(variants > 1, times_played, variants).sum())
