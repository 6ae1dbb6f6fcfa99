"""The one reader of positions and game records. Each game lists the formats of its own."""

import contextlib
import itertools
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from azero.base.errors import InputError, clip
from azero.base.settings import spelled
from azero.base.text import decode
from azero.games.abilities import OwnNotation
from azero.games.display import Transcript
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.records import saved_games, sgf
from azero.games.records.lines import plain, read_line, read_lines
from azero.games.records.record import Record, replay

_COMMENTS_AND_TAGS = re.compile(r"""\{[^{}]*\}|\[\s*\w+\s+"[^\n]*"\s*\]|(?m:^[%#;].*)""")
_CHESS_FIRST_MOVE = re.compile(r"(?<![\d.])1\.\s*(?!c4|d3)(?:[a-h][34]|N[acfh]3)\b")
"""Othello's players may open with c4 and d3 too."""
_CHESS_ONLY_MOVE = re.compile(r"[\s.](?:[KQRN][a-h1-8]?x?|[Ba-h]x|B)[a-h][1-8]\b|\bO-O\b")
_PGN = re.compile(r"""(?m)^[ \t]*(?:\[\s*\w+\s+"|1\. *[A-Za-h]+[1-8])""")
_FEN = re.compile(r"(?:[1-8KQRBNPkqrbnp]{1,8}/){4,7}[1-8KQRBNPkqrbnp]{1,8}\s+[wb]\b")
_CHESS_RESULT = re.compile(r"(?<!\S)(?:1-0|0-1|1/2-1/2|\*)(?!\S)")
_GGF = re.compile(r"\(;\s*GM\[[A-Za-z]")
_BY_NAME = "Write the moves by their names instead, one position a line, without move numbers."


def is_chess(text: str) -> bool:
    moves = _COMMENTS_AND_TAGS.sub(" ", text)
    has_chess_move = _CHESS_FIRST_MOVE.search(moves) or _CHESS_ONLY_MOVE.search(moves)
    return bool(has_chess_move or _FEN.search(text))


def is_chess_pgn(text: str) -> bool:
    """The lines of a list may start with `1.` too, but they have neither tags nor results."""
    starts = _PGN.findall(text)
    is_marked = any("[" in start for start in starts) or _CHESS_RESULT.search(text)
    is_list = not is_marked and (len(starts) > 1 or _FEN.search(text))
    return bool(starts) and not is_list and is_chess(text)


def refuse_foreign_file(text: str, kinds: Iterable[type[Game]]) -> None:
    """Refuse game records that no format of the games at hand has recognised."""
    if _GGF.search(text):
        raise InputError(f"it is GGF, which azero does not read. {_BY_NAME}")
    if not any(issubclass(kind, OwnNotation) for kind in kinds):
        if _PGN.search(text) and is_chess(text):
            raise InputError("it is a PGN of chess. Add game=chess, or name a player of that game.")
        refuse_foreign_line(text)


def refuse_foreign_line(text: str) -> None:
    """Refuse a position of chess in another game."""
    if _FEN.search(text):
        raise InputError(
            "it is a FEN or EPD of chess. Add game=chess, or name a player of that game."
        )


MAX_BYTES = 20_000_000
"""For any file but the arena's, which is read line by line."""
MAX_SAVED_BYTES, MAX_GAMES = 2_000_000_000, 1_000_000
_MAX_LINE = 2**18
_ARCHIVES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"


def read_games(
    path: Path, game: Game, *other_boards: Game, fixed: Collection[str] = ()
) -> list[Record]:
    """Return the games and positions of a file, or of an arena's folder, in their order.

    A file may hold several boards. Games on boards that are not given are passed over, and
    `left_out` says so. At least one Record is returned. Each has its own settings, such as its
    komi, but for the `fixed` keys, which the user has given.
    """
    games = game, *other_boards
    chosen: list[tuple[int, Transcript]] = []
    others: dict[str, None] = {}
    for told in transcripts_in(path, game):
        index = next((i for i, game in enumerate(games) if fits(told, game)), None)
        if index is None:
            others[f"{clip(told.game or game.name)} on {told.board or game.board}"] = None
        else:
            chosen.append((index, told))
        if len(chosen) > MAX_GAMES:
            raise InputError(f"{path} has over {MAX_GAMES:,} games. Split it.")
    if others and not chosen:
        raise InputError(
            f"{path} holds games of {', '.join(itertools.islice(others, 5))}, but none of "
            f"{game.name} on {game.board}. Check game and board."
        )
    if not chosen:
        raise InputError(f"{path} has 0 positions. It needs at least one.")
    records = [
        replay([told for at, told in chosen if at == index], Notation(game), fixed)
        for index, game in enumerate(games)
    ]
    with _naming(path):
        return [next(records[index]) for index, _ in chosen]


def left_out(path: Path, records: list[Record]) -> list[str]:
    """Say what `read_games` passed over, in sentences for the user."""
    notes = []
    if unread := records[0].told.unread:
        has_best_moves = records[0].told.best_moves
        needed = "" if has_best_moves else " A mistake rate needs one called best_moves."
        if records[0].game.seats == 1:
            has_optima = any(record.told.optimum is not None for record in records)
            needed = "" if has_optima else " A gap needs one called optimum or cost."
        notes.append(f"These columns of {path} were not read: {clip(', '.join(unread))}.{needed}")
    for key, used in records[0].game.rule_settings().items():
        if others := sum(_is_overruled(record, key) for record in records):
            notes.append(
                f"{others:,} games of {path} had another {key}. All are judged with "
                f"game.{key}={spelled(used)}."
            )
    if records[0].told.board:
        others = sum(1 for _ in transcripts_in(path, records[0].game)) - len(records)
        if others:
            notes.append(f"{others:,} games of {path} are on other boards, and were left out.")
    return notes


def _is_overruled(record: Record, key: str) -> bool:
    used = record.game.rule_settings().get(key)
    return bool(record.told.settings.get(key, used) != used)


def first_sgf_game(path: Path, game: Game, most_moves: int | None) -> Transcript:
    """Return the first game of an SGF file, on any board, cut to `most_moves` if that is given."""
    form = sgf.sgf_of(game)
    with _naming(path):
        text = _open(path, [type(game)])[0]
        if not (form and form.recognises(text)):
            raise InputError(f"it holds no game of {game.name} in SGF.")
        told = next(form.read(text, most_moves))
    return replace(told, to_move=told.to_move or 0)  # in GTP, either colour may move next


def read_position(text: str, notation: Notation) -> Record:
    """Read one position that was typed, in any form that fits a line."""
    if not isinstance(notation.game, OwnNotation):
        refuse_foreign_line(text)
    return next(replay([read_line(plain(text), notation)], notation))


def require_open(record: Record) -> Record:
    """Refuse a position in which there is no move to make."""
    if not (record.over or record.by_chance):
        return record
    notation = Notation(record.game)
    if record.by_chance:
        outcomes = notation.some_of(record.state, record.game.legal(record.state))
        raise InputError(f"the dice decide there, and no player. Add what they give: {outcomes}")
    if not record.played:
        raise InputError("the game is over on that board, so there is nothing to analyze.")
    last = notation.names_of(record.played, record.set_up)[-1]
    raise InputError(
        f"move {len(record.played)}, '{last}', ends the game, so there is nothing to analyze. "
        "Leave it out."
    )


def transcripts_in(path: Path, game: Game) -> Iterator[Transcript]:
    """Yield all that a file holds, on any board, without checking its moves."""
    path = _file_of(path)
    with _naming(path):
        text, records = _open(path, [type(game)])
        yield from read_lines(text, Notation(game)) if records is None else records


def named_transcripts(path: Path, kinds: Collection[type[Game]]) -> Iterator[Transcript]:
    """Yield the games of a file that names its boards. A mere list of positions yields nothing."""
    path = _file_of(path)
    with _naming(path):
        yield from _open(path, kinds)[1] or ()


def fits(told: Transcript, game: Game) -> bool:
    """Tell whether a transcript may be one of `game`, by the game and the board that it names."""
    named = told.board or game.board
    same_k = told.any_k or named.k in (None, game.board.k)
    same_size = (named.width, named.height) == (game.board.width, game.board.height)
    return told.game in (None, game.name) and same_size and same_k


def _file_of(path: Path) -> Path:
    return path / "games.jsonl" if path.is_dir() else path


def _open(path: Path, kinds: Collection[type[Game]]) -> tuple[str, Iterator[Transcript] | None]:
    """Return a file's text, and its games if it has a format for whole games.

    A file that could be of several `kinds` is taken for the first.
    """
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if data.startswith(_ARCHIVES):
        raise InputError("it is a workbook or an archive. Save it as CSV or plain text.")
    if len(data) > MAX_BYTES:
        if not data.startswith(b'{"') or path.stat().st_size > MAX_SAVED_BYTES:
            raise InputError(
                f"it is too large. The limit is {MAX_BYTES // 10**6} MB, "
                f"and {MAX_SAVED_BYTES // 10**9} GB for a games.jsonl. Split it."
            )
        return "", saved_games.read(_lines_of(path))
    text = re.sub(r"(?m)^```\w*$", "", decode(sgf.recoded(data)))  # a fence from Markdown
    if saved_games.recognises(text):
        return text, saved_games.read(text.split("\n"))
    forms = [(kind, form) for kind in kinds for form in kind.file_formats]
    recognised = [(kind, form) for kind, form in forms if form.recognises(text)]
    if not recognised:
        refuse_foreign_file(text, kinds)
        return text, None
    kind, form = recognised[0]
    name = kind.name if isinstance(kind.name, str) else None
    return text, (replace(told, game=name) for told in form.read(text))


def _lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.readline, _MAX_LINE), b"")


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except InputError as error:
        has_place = str(error).startswith(("line ", "game "))
        raise InputError(f"{path}, {error}" if has_place else f"{path}: {error}") from None
