"""A tournament's files. They are replaced as a set, and never replace files of another kind."""

import contextlib
import itertools
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azero.agents.playing import results_of
from azero.arena.match import Played, lineups
from azero.arena.results import Scoreboard, flat_result
from azero.arena.tournament import Outcome
from azero.base.errors import InputError
from azero.base.files import FileKind, csv_text, write_together, writing
from azero.games.abilities import OwnNotation, variant_at
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.records.cells import write_board
from azero.games.records.saved_games import settings_entry
from azero.games.records.sgf import game_tree, record_suffix, sgf_of


class GameLog(AbstractContextManager["GameLog"]):
    """A nameless file in `folder`, which goes with this process however that ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.suffix: str | None = None
        """That of the file in the game's own form, once a game has been written in it."""
        self.complaints = set[str]()
        with writing(folder):
            self._file = tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder)  # noqa: SIM115

    def add(self, match_index: int, scoreboard: Scoreboard, played: Played) -> None:
        with writing(self.folder / "games.jsonl"):
            for entry, write in _games(scoreboard, played):
                tree = self._in_own_form(scoreboard.match.game, write)
                self._file.write(json.dumps([{"match": match_index, **entry}, tree]) + "\n")
            self._file.flush()

    def _in_own_form(self, game: Game, write: Callable[[], str] | None) -> str:
        if write is None:
            return ""
        try:
            text = write()
        except InputError as error:  # an extra is missing, which must not cost the results
            self.complaints.add(f"the games are only in games.jsonl. {error}")
            return ""
        self.suffix = record_suffix(game)
        return text

    def lines(self, games: int) -> Iterator[str]:
        """Yield the first `games` games as the lines of `games.jsonl`."""
        return (json.dumps(entry) + "\n" for entry, _ in self._read(games))

    def trees(self, games: int) -> Iterator[str]:
        """Yield those of them that the game's own form can hold."""
        return (tree for _, tree in self._read(games))

    def _read(self, games: int) -> Iterator[Any]:
        self._file.seek(0)
        yield from map(json.loads, itertools.islice(self._file, games))

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(OSError):  # a full disk has been reported already
            self._file.close()


def _games(
    scoreboard: Scoreboard, played: Played
) -> Iterator[tuple[dict[str, Any], Callable[[], str] | None]]:
    """Yield each game's entry in `games.jsonl`, and what writes it as SGF or PGN, if any can."""
    match, game = scoreboard.match, scoreboard.match.game
    notation = Notation(game)
    starts = match.openings.positions[match.opening_rows(played.numbers)]
    optima = match.optima(played.numbers)
    plies = starts.plies
    results = results_of(game, played.ends)
    resigned = played.ends.resigned
    seated = lineups(game, played.numbers).tolist()
    for row, lineup in enumerate(seated):
        moves = played.ends.moves(row)
        result = int(results[row])
        variant = variant_at(game, starts.states[row], moves)  # an opening brings its own komi
        is_usual = np.array_equal(starts.states[row], variant.start()) and not game.has_random_start
        set_up = plies[row] == 0 and not is_usual
        names = [scoreboard.entrants[player].name for player in lineup]
        entry: dict[str, Any] = {
            "game": game.name,
            "board": str(game.board),
            "first": names[0],
            "second": names[1] if game.seats > 1 else None,
            "result": result,
            "opening_plies": int(plies[row]),
            "moves": notation.write(moves, starts.states[row] if set_up else None),
        }
        entry |= settings_entry(variant)
        if game.has_returns:
            returns = game.returns_batch(played.ends.states[[row]])[0]
            entry |= {"players": names, "returns": returns.tolist()}
        if not np.isnan(optima[row]):
            entry["optimum"] = float(optima[row])
        if resigned[row]:
            entry["resigned"], margin = True, "R"
        elif game.has_final_count:
            entry["score"] = score = float(game.final_count(played.ends.states[[row]]).score[0])
            margin = f"{abs(score):g}"
        else:
            margin = ""
        if set_up:
            entry["set_up"] = write_board(game, starts.states[row])
        if isinstance(game, OwnNotation) and game.record_suffix:
            start = starts.states[row] if set_up else game.start()
            yield entry, partial(game.write_record, start, moves, names, result)
        elif sgf_of(game) and not set_up:
            yield entry, partial(game_tree, variant, moves, names, result, margin)
        else:
            yield entry, None


VERSION = 3
_KINDS = {
    "results.json": FileKind("an arena's results", rb'\A\{\s*"format_version": \d+,\s*"matches"'),
    "results.csv": FileKind("an arena's results", rb"\Aboard,player,opponent,games,wins,"),
    "ratings.csv": FileKind("an arena's ratings", rb"\Aboard,player,elo,error,games,"),
    "games.jsonl": FileKind("an arena's games", rb'\A\{"match": 0, "game": '),
    "games.sgf": FileKind("an arena's games", rb"\A\(;FF\[4\]GM\[\d+\]SZ\[[\d:]+\]CA\[UTF-8\]PB\["),
    "games.pgn": FileKind("an arena's games", rb'\A\[Event "azero"\]'),
}


def guard_folder(folder: Path, openings: Path) -> None:
    """Refuse a folder where the files would replace others, or the file of the `openings`."""
    for name, kind in _KINDS.items():
        kind.guard(folder / name)
    if folder.exists() and os.path.exists(openings):  # noqa: PTH110  # it may be any text
        outputs = [folder, *(folder / name for name in _KINDS)]
        if any(path.exists() and path.samefile(openings) for path in outputs):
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
        "games.sgf": log.trees(games) if log.suffix == "sgf" else None,
        "games.pgn": log.trees(games) if log.suffix == "pgn" else None,
        "ratings.csv": csv_text(ratings) if ratings else None,
        "results.csv": csv_text([flat_result(result) for result in outcome.results]),
        "results.json": json.dumps(document, indent=2) + "\n",
    }
    write_together({log.folder / name: content for name, content in files.items()})
