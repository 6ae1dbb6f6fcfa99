"""A tournament's files. They are replaced as a set, and never replace files of another kind."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from azero.arena.game_log import GameLog
from azero.arena.matches.results import flat_result
from azero.arena.tournament import Outcome
from azero.base.errors import InputError
from azero.base.files import FileKind, csv_text, write_together

VERSION = 3
_KINDS = {
    "results.json": FileKind("an arena's results", rb'\A\{\s*"format_version": \d+,\s*"matches"'),
    "results.csv": FileKind("an arena's results", rb"\Aboard,player,opponent,games,wins,"),
    "ratings.csv": FileKind("an arena's ratings", rb"\Aboard,player,elo,error,games,"),
    "games.jsonl": FileKind("an arena's games", rb'\A\{"match": 0, "game": '),
    "games.sgf": FileKind("an arena's games", rb"\A\(;FF\[4\]GM\[\d+\]SZ\[[\d:]+\]CA\[UTF-8\]PB\["),
}


def guard_folder(folder: Path, openings: Path) -> None:
    """Refuse a folder where the files would replace others, or the file of the `openings`."""
    for name, kind in _KINDS.items():
        kind.guard(folder / name)
    if folder.exists() and os.path.exists(openings):  # noqa: PTH110  # it may be any text
        own = [folder, *(folder / name for name in _KINDS)]
        if any(path.exists() and path.samefile(openings) for path in own):
            raise InputError(f"out={folder} would replace the openings. Name another folder.")


def write_outcome(
    log: GameLog,
    outcome: Outcome,
    ratings: Sequence[Mapping[str, Any]],
    settings: Mapping[str, Any],
    error: str | None = None,
) -> None:
    """Write the files into the log's folder. `error` says why a tournament is incomplete."""
    document = {
        "format_version": VERSION,
        "matches": [asdict(result) for result in outcome.results],
        "ratings": ratings,
        "verdicts": [asdict(verdict) for verdict in outcome.verdicts],
        "digests": outcome.digests,
        "settings": settings,
        "error": error,
    }
    games = sum(result.games for result in outcome.results)
    files = {
        "games.jsonl": log.lines(games),
        "games.sgf": log.trees(games) if log.has_sgf else None,
        "ratings.csv": csv_text(ratings) if ratings else None,
        "results.csv": csv_text([flat_result(result) for result in outcome.results]),
        "results.json": json.dumps(document, indent=2) + "\n",
    }
    write_together({log.folder / name: content for name, content in files.items()})
