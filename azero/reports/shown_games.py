"""The games that a page steps through."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.notation import Notation
from azero.reports.selfplay_games import SelfPlayGame, all_states, read_selfplay_games, replay_files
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


_PER_BOARD, _FILES = 3, 8
"""An iteration may end no game, so a few files are tried."""


def recent_games(folder: Path, games: Sequence[Game], finished: int) -> list[ShownGame]:
    """Return a few games from the last iteration that ended any, up to the `finished` one."""
    rules = {str(game.board): game for game in games}
    files = [own for own in replay_files(folder).items() if own[0] <= finished]
    for iteration, path in reversed(files[-_FILES:]):
        with contextlib.suppress(InputError):  # resuming names a damaged file
            if found := read_selfplay_games(path, iteration, rules.__getitem__, _PER_BOARD):
                return [_shown(own, rules[own.board], n) for n, own in enumerate(found, 1)]
    return []


def _shown(played: SelfPlayGame, game: Game, number: int) -> ShownGame:
    notation, states = Notation(game), all_states(played)
    pictured = game.as_text(states[0]) is not None or game.piece_symbols(states[0]) is not None
    if pictured or game.look == "hexagons":
        frames, labels = [notation.draw(state) for state in states], None
    else:
        frames, labels = ["".join(notation.marks(state)) for state in states], game.labels()
    ending = RESULTS[played.result]
    if game.has_returns:
        returns = game.returns_batch(states[-1][None])[0]
        ending = "points: " + ", ".join(f"{own:g}" for own in returns)
    title = f"{played.board}: game {number} of self-play in iteration {played.iteration}"
    return ShownGame(title, played.moves, frames, labels, ending)
