"""A tournament's files: `results.json`, `results.csv`, `games.jsonl` and `games.sgf`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from azero.arena.ratings import rate
from azero.arena.results import MatchResult
from azero.arena.sgf import game_tree, has_sgf
from azero.arena.tournament import Outcome
from azero.base.files import write_atomically, write_csv
from azero.base.settings import flatten
from azero.games.game import Game
from azero.games.notation import Notation

VERSION = 1


def write_outcome(
    folder: Path, outcome: Outcome, settings: Mapping[str, Any], error: str | None = None
) -> None:
    """Write the files. `error` says why a tournament is incomplete."""
    document = {
        "format_version": VERSION,
        "matches": [asdict(result) for result in outcome.results],
        "ratings": [asdict(rating) for rating in rate(outcome.results)],
        "verdicts": [asdict(verdict) for verdict in outcome.verdicts],
        "settings": settings,
        "error": error,
    }
    write_atomically(folder / "results.json", json.dumps(document, indent=2) + "\n")
    write_csv(folder / "results.csv", [flat_result(result) for result in outcome.results])
    lines, trees = [], []
    for game, moves, entry in _games(outcome):
        lines.append(json.dumps(entry) + "\n")
        if has_sgf(game):
            trees.append(game_tree(game, moves, entry["first"], entry["second"], entry["result"]))
    write_atomically(folder / "games.jsonl", "".join(lines))
    if trees:
        write_atomically(folder / "games.sgf", "".join(trees))
    else:
        (folder / "games.sgf").unlink(missing_ok=True)  # it would be an earlier tournament's


def flat_result(result: MatchResult) -> dict[str, Any]:
    """Return a match as one row of a table."""
    pairs = {
        "players": ("player", "opponent"),
        "score_interval": ("score_low", "score_high"),
        "below_value": ("player_below_value", "opponent_below_value"),
    }
    row: dict[str, Any] = {}
    for key, value in flatten(asdict(result)).items():
        if key in pairs:
            row |= zip(pairs[key], value or (None, None), strict=True)
        else:
            row[key.replace(".", "_")] = value
    return row


def _games(outcome: Outcome) -> Iterator[tuple[Game, list[int], dict[str, Any]]]:
    """Yield each game's rules, its actions, and its entry in `games.jsonl`."""
    for index, (result, (match, played)) in enumerate(
        zip(outcome.results, outcome.records, strict=True)
    ):
        notation = Notation(match.game)
        for row, number in enumerate(played.numbers.tolist()):
            seat, score, moves = number % 2, float(played.scores[row]), played.ends.moves(row)
            entry = {
                "match": index,
                "game": match.game.name,
                "board": result.board,
                "first": result.players[seat],
                "second": result.players[1 - seat],
                "result": round(2 * score - 1) * (1 - 2 * seat),
                "opening_plies": match.openings.history.shape[1],
                "moves": notation.write(moves),
            }
            yield match.game, moves, entry
