"""Openings from a file of positions or of games."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from azero.arena.openings.random_moves import Openings
from azero.base.errors import InputError, clip
from azero.base.seeds import Rng
from azero.games.formats import spelled
from azero.games.game import Game
from azero.games.records.record import Record, positions_of


def file_openings(
    path: Path, records: Sequence[Record], game: Game, plies: int, count: int, rng: Rng
) -> Openings:
    """Return the file's different positions on this board, or a sample if there are over `count`.

    A game that has ended gives its first `plies` moves.
    """
    own = [record for record in records if record.game.board == game.board]
    if not own:
        raise InputError(f"{path} has no opening for {game.board}. Leave that board out.")
    ended = sum(map(_has_ended, own))
    starts = [_first_moves(path, record, plies) if _has_ended(record) else record for record in own]
    found = positions_of(starts).unseen(set())
    used = found[np.sort(rng.permutation(len(found))[:count])]
    words = f"file {path}, {len(used):,} of its {len(found):,} different positions"
    if ended:
        words += f", with finished games cut to {plies} moves"
    if "komi" in game.rule_settings():
        komis = sorted({record.game.rule_settings()["komi"] for record in starts})
        words += f", with a komi of {clip(' or '.join(map(spelled, komis)))}"
    return Openings(used, words)


def _has_ended(record: Record) -> bool:
    """By the rules, or as its file says, by resigning or on time."""
    return record.over or record.result is not None


def _first_moves(path: Path, record: Record, plies: int) -> Record:
    if len(record.played) <= plies and record.over:
        raise InputError(
            f"{path}, {record.told.place}: that game is over within {plies} moves, so it is no "
            "opening. Leave it out, or lower opening_plies."
        )
    cut = replace(record, played=record.played[:plies])
    return replace(cut, state=cut.states()[-1])
