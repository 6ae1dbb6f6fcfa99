"""What a match's games add up to."""

from dataclasses import asdict, dataclass
from typing import Any

from azero.base.arrays import Array
from azero.base.settings import flatten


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
        mean, low, high = (f"{own or 0:z.{digits}f}" for own in (self.mean, self.low, self.high))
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


_PAIRS = {
    "players": ("player", "opponent"),
    "score_interval": ("score_low", "score_high"),
    "below_value": ("player_below_value", "opponent_below_value"),
    "searches": ("player_search", "opponent_search"),
    "from_records": ("player_from_records", "opponent_from_records"),
}


def flat_result(result: MatchResult) -> dict[str, Any]:
    """Return a match as one row of a table."""
    row: dict[str, Any] = {}
    for key, value in flatten(asdict(result)).items():
        if key == "returns":
            for side, own in zip(_PAIRS["players"], value or (), strict=False):
                row |= {f"{side}_return_{name}": number for name, number in own.items()}
        elif key in _PAIRS:
            row |= zip(_PAIRS[key], value or (None, None), strict=True)
        else:
            row[key.replace(".", "_")] = value
    return row
