"""What a match's games add up to."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from azero.arena.match import Match, Played
from azero.arena.statistics import score_interval
from azero.base.arrays import Array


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


def summarize(
    match: Match, names: tuple[str, str], played: Played, opening_values: Array | None = None
) -> MatchResult:
    """Add up at least one game. `opening_values` are true results for the first player."""
    scores, seats = played.scores, played.numbers % 2
    games = [tuple(played.ends.moves(row)) for row in range(len(scores))]
    lengths = [len(moves) for moves in games]
    independent = _independent_pairs(match, games)
    low, high = score_interval(played.pair_scores, independent)
    score, below = float(scores.mean()), None
    if opening_values is not None:
        due = (1 + opening_values[played.numbers // 2] * (1 - 2 * seats)) / 2
        below = int((scores < due).sum()), int((scores > due).sum())
    return MatchResult(
        board=str(match.game.board),
        players=names,
        games=len(scores),
        **vars(Tally.of(scores)),
        score=score,
        score_interval=(min(low, score), max(high, score)),
        as_first=Tally.of(scores[seats == 0]),
        as_second=Tally.of(scores[seats == 1]),
        moves={"mean": float(np.mean(lengths)), "min": min(lengths), "max": max(lengths)},
        distinct_games=len(set(games)),
        independent_pairs=independent,
        seconds=round(played.seconds, 3),
        below_value=below,
    )


def _independent_pairs(match: Match, games: list[tuple[int, ...]]) -> int:
    """Count pairs as evidence. Where an opening always gave the same two games, they count once.

    That covers players without randomness, and those whose choices were all forced.
    """
    by_opening = defaultdict(list)
    for pair in range(len(games) // 2):
        opening = match.openings.states[pair].tobytes()
        by_opening[opening].append((games[2 * pair], games[2 * pair + 1]))
    return sum(len(pairs) if len(set(pairs)) > 1 else 1 for pairs in by_opening.values())
