"""`summary.json`: the closing measurements of a run's best player."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from azero.agents.settings import NO_SEARCH
from azero.arena.results import MatchResult
from azero.base.files import write_atomically

NAME = "summary.json"
UNTRAINED, INITIAL = "untrained", "initial"
"""The names of the player that a run began with: a fresh one, or that of `init_from`."""
_CONTROLS = {UNTRAINED: "its untrained self", INITIAL: "the checkpoint that it started from"}
_FLAWLESS = "plays an optimal move in"


@dataclass(frozen=True)
class ExamResult:
    """The mistakes of the player without search, on one board."""

    board: str
    positions: int
    all_positions: bool
    mistake_rate: float
    held_out: bool = False
    """Whether these positions had no part in choosing the player."""

    def __str__(self) -> str:
        scope = f"all {self.positions:,}" if self.all_positions else f"{self.positions:,} sampled"
        finding = f"errs in {self.mistake_rate:.2%} of" if self.mistake_rate else _FLAWLESS
        unseen = ", which chose no checkpoint" if self.held_out else ""
        return f"On {self.board}, without search, it {finding} {scope} positions{unseen}."


@dataclass(frozen=True)
class Learning:
    """The match against the player that the run began with, in pairs of games on all boards."""

    learned: bool
    pairs_won: int
    pairs_lost: int
    pairs: int
    p_value: float
    """The chance of so large a lead between equal players, by the sign test."""
    matches: list[MatchResult]

    @property
    def units(self) -> str:
        """Say how the pairs of the headline relate to the games of the table."""
        return (
            "A pair is two games from one opening, and the player that does better over both "
            f"wins it. The table counts the {2 * self.pairs} single games."
        )

    def __str__(self) -> str:
        player, control = self.matches[0].players
        chance = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        search = self.matches[0].searches[0]
        searched = search not in ("", NO_SEARCH)
        evidence = (
            f"{f'With {search}' if searched else 'Without search'}, the {player} player won "
            f"{self.pairs_won} and lost {self.pairs_lost} of {self.pairs} pairs of games against "
            f"{_CONTROLS.get(control, control)}"
        )
        if not self.learned:
            either = " It had no lead without search either." if searched else ""
            return f"It did not learn. {evidence}, which is no clear lead ({chance}).{either}"
        if player == "latest":
            return f"It learned, but the gate has promoted nothing yet. {evidence} ({chance})."
        return f"It learned. {evidence} ({chance})."


@dataclass(frozen=True)
class Opening:
    """The policy for the first move, as rows from the top."""

    board: str
    columns: list[str]
    rows: list[str]
    policy: list[list[float]]


@dataclass(frozen=True)
class SampleGame:
    """One game. A frame is a board in reading order, spelled with ".", "X" and "O"."""

    board: str
    first: str
    second: str
    result: int
    moves: list[str]
    frames: list[str]


@dataclass(frozen=True)
class Summary:
    """Made when a run ends, at `iteration`."""

    iteration: int
    best_iteration: int
    matches: list[MatchResult]
    exams: list[ExamResult]
    openings: list[Opening]
    games: list[SampleGame]
    learning: Learning | None = None
    """None in version 1, and with `summary_games=0`."""
    format_version: int = 2

    @property
    def headline(self) -> str:
        """The plain answer to whether the run learned."""
        if self.learning:
            return str(self.learning)
        reason = "summary_games=0" if self.format_version > 1 else "an earlier azero ended this run"
        return f"No closing match has tested whether it learned, as {reason}."

    @property
    def all_matches(self) -> list[MatchResult]:
        """Those against the baselines, and then those against the control."""
        return self.matches + (self.learning.matches if self.learning else [])

    def findings(self) -> dict[str, str | float]:
        """Return the headline and every score, with its conditions, under flat names."""
        findings: dict[str, str | float] = {"closing/headline": self.headline}
        if self.learning:
            findings["closing/learned"] = self.learning.learned
        for match in self.all_matches:
            key = f"closing/{match.board}/{match.players[1]}"
            findings |= {f"{key}/score": match.score, f"{key}/search": match.searches[0]}
        return findings

    def save(self, folder: Path) -> None:
        write_atomically(folder / NAME, TypeAdapter(Summary).dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Summary | None":
        """Return None if the file is missing or damaged. Repeating the run's command renews it."""
        try:
            return TypeAdapter(Summary).validate_json((folder / NAME).read_bytes())
        except (OSError, ValueError):
            return None
