"""Keep a tournament's games on the disk as they come, until its files are written."""

import contextlib
import itertools
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from azero.agents.playing import results_of
from azero.arena.matches.match import Played
from azero.arena.matches.scoreboard import Scoreboard
from azero.arena.matches.seating import lineups
from azero.base.files import writing
from azero.games.notation import Notation
from azero.games.records.cells import write_board
from azero.games.records.saved_games import settings_entry
from azero.games.records.sgf import sgf_of
from azero.games.records.sgf_writer import game_tree


class GameLog:
    """A nameless file in `folder`, which goes with this process however that ends."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.has_sgf = folder, False
        with writing(folder):
            self._file = tempfile.TemporaryFile("w+", encoding="utf-8", dir=folder)  # noqa: SIM115

    def add(self, match_index: int, scoreboard: Scoreboard, played: Played) -> None:
        """Store the games that one job has played."""
        with writing(self.folder / "games.jsonl"):
            for entry, tree in _games(scoreboard, played):
                self.has_sgf |= bool(tree)
                self._file.write(json.dumps([{"match": match_index, **entry}, tree]) + "\n")
            self._file.flush()

    def lines(self, games: int) -> Iterator[str]:
        """Yield the first `games` games as the lines of `games.jsonl`."""
        return (json.dumps(entry) + "\n" for entry, _ in self._read(games))

    def trees(self, games: int) -> Iterator[str]:
        """Yield those of them that SGF can hold, as the lines of `games.sgf`."""
        return (tree for _, tree in self._read(games))

    def _read(self, games: int) -> Iterator[Any]:
        self._file.seek(0)
        yield from map(json.loads, itertools.islice(self._file, games))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(OSError):  # a full disk has been reported already
            self._file.close()


def _games(scoreboard: Scoreboard, played: Played) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield each game's entry in `games.jsonl`, and its SGF or else ""."""
    match, game = scoreboard.match, scoreboard.match.game
    notation, starts = Notation(game), match.openings.positions[match.opening_rows(played.numbers)]
    plies, results = starts.plies, results_of(game, played.ends)
    resigned, seated = played.ends.resigned, lineups(game, played.numbers).tolist()
    for row, lineup in enumerate(seated):
        moves, result = played.ends.moves(row), int(results[row])
        variant = game.rules_at(starts.states[row], moves)  # an opening brings its own komi
        set_up = plies[row] == 0 and not np.array_equal(starts.states[row], variant.start())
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
        if resigned[row]:
            entry["resigned"], margin = True, "R"
        elif game.has_final_count:
            entry["score"] = score = float(game.final_count(played.ends.states[[row]]).score[0])
            margin = f"{abs(score):g}"
        else:
            margin = ""
        if set_up:
            yield entry | {"set_up": write_board(game, starts.states[row])}, ""
        elif sgf_of(game):
            yield entry, game_tree(variant, moves, names, result, margin)
        else:
            yield entry, ""
