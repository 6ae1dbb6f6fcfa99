"""The games that a page steps through."""

import json
import re
from dataclasses import dataclass
from typing import Any

from azero.run.tracking.summary import Summary

RESULTS = {1: "X wins", 0: "drawn", -1: "O wins"}


@dataclass(frozen=True)
class ShownGame:
    """A game as `stepper.js` reads it."""

    title: str
    moves: list[str]
    frames: list[str]
    """The position before the first move and after each. With `labels`, one mark for each cell."""
    labels: tuple[list[str], list[str]] | None
    """Those of the columns and of the rows. None if the frames are pictures in text."""
    ending: str


def closing_games(summary: Summary) -> list[ShownGame]:
    """Return the samples of the closing table."""
    labels = {opening.board: (opening.columns, opening.rows) for opening in summary.openings}
    return [
        ShownGame(
            title=f"{game.board}: {game.first} (X) against {game.second} (O)",
            moves=game.moves,
            frames=game.frames,
            labels=labels[game.board],
            ending=RESULTS[game.result],
        )
        for game in summary.games
    ]


def games_on(page: str) -> list[dict[str, Any]]:
    """Return the games that a run's page holds, with the fields of a ShownGame."""
    found = re.search(r'<script id="games" type="application/json">(.*?)</script>', page)
    return json.loads(found[1]) if found else []
