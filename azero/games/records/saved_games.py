"""The arena's `games.jsonl`: one game a line. The answers of `azero analyze` read alike."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, JsonValue, ValidationError

from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.display import Transcript
from azero.games.game import Game
from azero.games.records.cells import WRITTEN, read_cells

DESCRIPTION = "the arena's games.jsonl"
_OWN_KEYS = ("komi", "handicap")
"""These settings stand beside the moves, and any others under `settings`."""
_board = functools.lru_cache(Board.parse)


class _Line(BaseModel):
    moves: str | list[str | int | float] = Field(
        validation_alias=AliasChoices("moves", "position", "instance")
    )
    set_up: str = ""
    """The board that the moves start from, if it is not the game's own start."""
    game: str | None = None
    board: str | None = None
    komi: float | None = None
    handicap: int | None = None
    score: float | None = None
    optimum: FiniteFloat | None = None
    resigned: bool = False
    settings: dict[str, JsonValue] = Field(default={})
    result: Literal[1, 0, -1] | None = None
    first: str | None = None
    second: str | None = None
    match: int | None = None
    opening_plies: int = Field(default=0, ge=0)


def settings_entry(game: Game) -> dict[str, Any]:
    settings = game.rule_settings()
    return settings if settings.keys() <= set(_OWN_KEYS) else {"settings": settings}


def recognises(text: str) -> bool:
    return text.lstrip().startswith("{") and text.lstrip()[1:].lstrip().startswith('"')


def read(lines: Iterable[str | bytes]) -> Iterator[Transcript]:
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            yield _transcript(_Line.model_validate_json(text), f"line {number}")
        except (ValidationError, InputError):
            raise InputError(
                f"line {number} is not a saved game. Name a games.jsonl that azero arena wrote, "
                "or mend that line."
            ) from None


def _transcript(line: _Line, place: str) -> Transcript:
    moves = line.moves if isinstance(line.moves, str) else " ".join(map(str, line.moves))
    set_up = line.set_up
    if WRITTEN.fullmatch(moves):
        set_up, moves = moves, ""
    if "/" in set_up or set_up.startswith("["):  # it may stand before the moves
        set_up, moves = "", f"{set_up} {moves}"
    cells = read_cells(set_up) if set_up else Transcript()
    if line.settings.keys() & {"_target_", "target", "name"}:
        raise InputError("settings may not choose code.")
    if cells is None:
        raise InputError("set_up is no board.")
    return Transcript(
        moves,
        place,
        stones=cells.stones,
        to_move=cells.to_move,
        game=line.game,
        board=_board(line.board) if line.board else None,
        settings=line.settings | line.model_dump(include=set(_OWN_KEYS), exclude_none=True),
        result=line.result,
        margin="R" if line.resigned else "" if line.score is None else f"{abs(line.score):g}",
        optimum=line.optimum,
        first=line.first,
        second=line.second,
        match=line.match,
        opening_plies=line.opening_plies,
    )
