"""`report-matches.jsonl`: the matches that reports have played, kept in the runs' folders."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

NAME = "report-matches.jsonl"


class Record(BaseModel, allow_inf_nan=False):
    """One match."""

    format_version: Literal[1] = 1
    conditions: str
    """A hash of the game, the boards, the search, the seed and the user's code."""
    players: tuple[str, str]
    number: int = Field(ge=0)
    """It counts the matches between these two."""
    results: list[float] = Field(min_length=1)
    """The first player's score in each pair of games. In a game for one, each return."""


def read_records(folder: Path) -> Iterator[Record]:
    """Yield a run's matches. A damaged line is skipped, so its match is played again."""
    path = folder / NAME
    for line in path.read_bytes().splitlines() if path.is_file() else []:
        try:
            yield Record.model_validate_json(line)
        except ValidationError:
            continue


def append_record(folder: Path, record: Record) -> None:
    """Add one match."""
    with (folder / NAME).open("a", encoding="utf-8") as file:
        file.write(record.model_dump_json() + "\n")
