"""`summary.json`: the closing measurements of a run's best player."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from azero.arena.results import MatchResult
from azero.base.files import write_atomically

NAME = "summary.json"
_FLAWLESS = "plays an optimal move in"


@dataclass(frozen=True)
class ExamResult:
    """The mistakes of the player without search, on one board."""

    board: str
    positions: int
    all_positions: bool
    mistake_rate: float

    def __str__(self) -> str:
        scope = f"all {self.positions:,}" if self.all_positions else f"{self.positions:,} sampled"
        finding = f"errs in {self.mistake_rate:.2%} of" if self.mistake_rate else _FLAWLESS
        return f"On {self.board}, without search, it {finding} {scope} positions."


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
    format_version: int = 1

    def save(self, folder: Path) -> None:
        """Write the file."""
        write_atomically(folder / NAME, TypeAdapter(Summary).dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Summary | None":
        """Return None if the file is missing or damaged. Repeating the run's command renews it."""
        try:
            return TypeAdapter(Summary).validate_json((folder / NAME).read_bytes())
        except (OSError, ValueError):
            return None
