"""Read an arena's `games.jsonl`, for the page to step through."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from azero.base.errors import InputError, clip
from azero.frontends.lineup import Lineup
from azero.games.catalog import BUILT_IN

MAX_MATCHES, MAX_GAMES = 500, 500
"""The page lists so many matches, and so many games of each."""
_MAX_LINE = 2**18


class SavedGame(BaseModel):
    """What the page needs of one line."""

    match: int
    game: str
    board: str
    first: str
    second: str
    result: Literal[1, 0, -1]
    moves: str


@dataclass
class SavedMatch:
    """The first games of a match."""

    game: str
    """The game's key in the lineup."""
    played: int = 0
    games: list[SavedGame] = field(default_factory=list)


def read_matches(path: Path, lineup: Lineup) -> list[SavedMatch]:
    """Read the file, or the one in an arena's folder."""
    path = path / "games.jsonl" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"review: there is no file {path}. Name a folder that azero arena wrote.")
    keys = {name: name for name in BUILT_IN} | {lineup.first.game.name: lineup.first.label}
    matches: dict[tuple[int, str, str], SavedMatch] = {}
    with path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, _MAX_LINE), b""), 1):
            if not line.strip():
                continue
            saved = _read_line(line, f"{path}, line {number}")
            if saved.game not in keys:
                raise InputError(
                    f"{path} holds games of {clip(saved.game)}. Name its class and a board, "
                    f"as in game=MODULE.{clip(saved.game)} board={clip(saved.board)}"
                )
            key = saved.match, saved.game, saved.board
            if key not in matches and len(matches) == MAX_MATCHES:
                break
            match = matches.setdefault(key, SavedMatch(keys[saved.game]))
            match.played += 1
            if match.played <= MAX_GAMES:
                match.games.append(saved)
    if not matches:
        raise InputError(f"{path} holds no games. Name a folder that azero arena wrote.")
    return list(matches.values())


def _read_line(line: bytes, where: str) -> SavedGame:
    try:
        return SavedGame.model_validate_json(line)
    except ValidationError:
        raise InputError(
            f"{where} is not a saved game. Name a games.jsonl that azero arena wrote."
        ) from None
