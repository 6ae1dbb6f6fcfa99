"""Read an arena's `ratings.csv`."""

import csv
import io
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from azero.base.errors import InputError, clip
from azero.base.text import decode

NAME = "ratings.csv"
_MAX_BYTES = 10**7


class Rated(BaseModel, allow_inf_nan=False):
    """One row. Most columns are empty for a player that is no network."""

    board: str
    player: str
    elo: float
    error: float = Field(ge=0)
    games: int | None = None
    label: str = ""
    run: str = ""
    iteration: int = 0
    simulations: int | None = Field(default=None, ge=0)
    search: str = ""
    options: str = ""
    parameters: int | None = None
    training_flops: float = Field(default=0, ge=0)
    from_records: bool = False
    anchor: str = ""


def read_ratings(path: Path) -> list[Rated]:
    """Return the rows, or name the line that cannot be used."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over the limit of 10 MB. Rate fewer players.")
    reader, ratings = csv.DictReader(io.StringIO(decode(path.read_bytes()))), []
    try:
        for row in reader:
            if cells := {key: cell for key, cell in row.items() if key and cell}:
                ratings.append(Rated.model_validate(cells))
    except (ValidationError, csv.Error) as error:
        raise InputError(
            f"{path}, line {reader.line_num}: {_reason(error)}. "
            "Give the file as `azero arena` wrote it."
        ) from None
    return ratings


def _reason(error: ValidationError | csv.Error) -> str:
    if isinstance(error, csv.Error):
        return clip(str(error))
    return f"the column {error.errors()[0]['loc'][0]} is missing or cannot be read"
