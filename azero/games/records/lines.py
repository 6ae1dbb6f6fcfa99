"""Positions that stand on one line each: moves by name, a board's cells, or a game's own form."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from azero.base.errors import InputError, clip
from azero.games.formats import LineFormat, Transcript
from azero.games.game import Game
from azero.games.notation import START, Notation
from azero.games.records import cells, saved_games
from azero.games.records.table import Row, rows_of

MAX_POSITIONS, MAX_LINE = 100_000, 100_000


def read_lines(text: str, notation: Notation) -> Iterator[Transcript]:
    """Read one position a line, or a table with a `position` column."""
    game = notation.game
    too_many = (
        f"it has over {MAX_POSITIONS:,} positions. It needs 1 to {MAX_POSITIONS:,}: split it."
    )
    if text.count("\n") > 3 * MAX_POSITIONS:
        raise InputError(too_many)
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number} has over {MAX_LINE:,} characters. {forms_read(game)}")
    rows = list(rows_of(text, partial(_is_moves, notation=notation)))
    if len(rows) > 1 and _names_cells(rows[0], rows[1], game):
        _require_reading_order(rows.pop(0), notation)
    if len(rows) > MAX_POSITIONS:
        raise InputError(too_many)
    expected = [
        form
        for form in game.line_formats
        if any(_recognises(form, row.position, game) for row in rows)
    ]
    for row in rows:
        place = f"line {row.line}"
        try:
            read = _read_row(row.position, notation, expected)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield replace(
            read, place=place, best_moves=row.best_moves, group=row.group, unread=row.unread
        )


def read_line(text: str, notation: Notation) -> Transcript:
    """Read a position that was typed. If all its words are moves, it is taken as those moves."""
    game = notation.game
    if not text.strip() or _is_moves(text, notation):
        return Transcript(text)
    expected = [form for form in game.line_formats if _recognises(form, text.strip(), game)]
    return _read_row(text.strip(), notation, expected)


def is_another_form(text: str, game: Game) -> bool:
    """Tell whether a line of a file would be read in one of the game's own forms."""
    return any(_recognises(form, text.strip(), game) for form in game.line_formats)


def forms_read(game: Game) -> str:
    """List all the forms that can be read for `game`."""
    forms = [
        "moves by name, with or without spaces, one position a line",
        "a table with the columns position, best_moves and set",
        cells.DESCRIPTION,
        *(form.description for form in game.line_formats),
        *(form.description for form in game.file_formats),
        saved_games.DESCRIPTION,
    ]
    listed = "".join(f"\n  - {form}" for form in forms)
    return f"Check game and board, and put # before a title. For {game.name}, azero reads:{listed}"


def _read_row(text: str, notation: Notation, expected: Collection[LineFormat]) -> Transcript:
    game = notation.game
    if not text:
        raise InputError(f"the position is empty. Write {START} for the start.")
    for form in game.line_formats:
        if read := form.read(text, game.board, form in expected):
            return read
    names = notation.split(text)
    if not names or notation.knows(names[0]):
        return Transcript(text)
    if board := cells.read_board(text, game.board):
        return board
    if notation.resembles(names[0]):
        return Transcript(text)  # playing it explains best what is wrong
    raise InputError(f"'{clip(text, 30)}' is in no form that azero knows. {forms_read(game)}")


def _recognises(form: LineFormat, text: str, game: Game) -> bool:
    try:
        return form.recognises(text, game.board)
    except InputError:  # reading the line raises it again, with its place
        return False


def _is_moves(text: str, notation: Notation) -> bool:
    names = notation.split(text)
    return bool(names) and all(map(notation.knows, names))


def _names_cells(first: Row, second: Row, game: Game) -> bool:
    """Tell whether `first` is the header of a table that has a column for each cell."""
    names, marks = (re.split(r"\s*[,;\t|]\s*", row.position) for row in (first, second))
    wide = len(names) == len(marks) >= game.board.cells
    marked = all(mark.lower() in ("x", "o", "b") for mark in marks[: game.board.cells])
    return wide and marked and len(set(names)) == len(names)


def _require_reading_order(header: Row, notation: Notation) -> None:
    cells = notation.names[: notation.game.board.cells]
    names = notation.split(header.position.lower())[: len(cells)]
    if sorted(names) == sorted(cells) and names != cells:
        raise InputError(
            f"line {header.line}: the columns must list the cells row by row from the top left, "
            f"as {', '.join(cells[:3])} and so on."
        )
