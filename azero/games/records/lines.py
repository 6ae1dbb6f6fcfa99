"""Lists and tables of positions, as people really save them, with a position on each line."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from azero.base.errors import InputError, clip
from azero.games.display import LineFormat, Transcript
from azero.games.game import Game
from azero.games.notation import START, Notation
from azero.games.random_start import RandomStart
from azero.games.records import instances, saved_games
from azero.games.records.cells import DESCRIPTION_OF_CELLS, read_board

_DELIMITERS = ",;\t|"
_COLUMNS = ("position", "best_moves", "set")
_SPELLINGS = {
    "positions": "position",
    "instances": "instance",
    "bestmove": "best_moves",
    "bestmoves": "best_moves",
}
_STAND_INS = {
    "position": ("moves", "opening", "transcript", "fen", "epd"),
    "best_moves": ("best", "bm"),
}
"""Other names for a column. They count where no column has its own name."""
_HEADER_LINES = 50
_COMMENT = re.compile(r"#(?!(?:DIV/0|REF|VALUE|NUM|NULL)!|NAME\?|N/A)")
"""A spreadsheet's error in place of a cell is no comment."""


@dataclass(frozen=True, slots=True)
class Row:
    """The cells of one position."""

    line: int
    position: str
    best_moves: str = ""
    group: str | None = None
    others: Mapping[str, str] = field(default_factory=dict)
    """The cells of the table's other columns, by name."""


def rows_of(text: str, is_position: Callable[[str], bool], numbers: int = 0) -> Iterator[Row]:
    """Yield the rows of a table, or else each line.

    A table has a `position` column, or one for each of an instance's `numbers`.
    """
    lines = unicodedata.normalize("NFC", text).split("\n")
    for index, line in enumerate(lines[:_HEADER_LINES]):
        if is_position(bare(line)):
            break
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = _header(line.split(delimiter))
            is_remark = len(header) == 1 and not bare(line)  # NumPy puts a # before a header too
            spread = [] if is_remark else instances.instance_columns(header, numbers)
            is_header = "position" in header or spread
            if is_header and not _is_title(header, lines[index + 1 : _HEADER_LINES], numbers):
                yield from _table(lines, index + 1, delimiter, header, spread)
                return
    for number, line in enumerate(lines, 1):
        if position := bare(line):
            yield Row(number, position)


def plain(text: str) -> str:
    """Undo what editors put in: no-break spaces, wide letters and typographic dashes."""
    return re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))


def bare(line: str) -> str:
    """Strip a comment, and the quotes and empty cells that a spreadsheet puts around a line."""
    line = re.sub('["\u201c\u201d]', " ", plain(line)).strip(f" '{_DELIMITERS}")
    if _COMMENT.match(line) or line.startswith(("%", "sep=")):
        return ""
    return line.partition(" # ")[0].strip(f" '{_DELIMITERS}")


def _header(cells: list[str]) -> list[str]:
    """Return the name of each column, in the spelling of `_COLUMNS` if it is one of them."""
    header = [re.sub(r"[\s_-]+", "_", cell.strip(" \t\"'#").lower()) for cell in map(plain, cells)]
    header = [_SPELLINGS.get(name, name) for name in header]
    for column, stand_ins in _STAND_INS.items():
        names = (column.replace("_", ""), column, *stand_ins)
        near = [name for name in header if _SPELLINGS.get(_core(name), _core(name)) in names]
        if "fen" in near:  # beside it, `moves` are the moves that follow
            near = ["fen"]
        if column not in header and len(near) == 1:
            header[header.index(near[0])] = column
    if "position" not in header and "instance" in header:
        header[header.index("instance")] = "position"
    return header


def _core(name: str) -> str:
    """Strip a column's name of its remark in brackets, and of its punctuation."""
    return re.sub(r"[(\[].*|[\W_]", "", name)


def _is_title(header: list[str], below: list[str], numbers: int) -> bool:
    """Tell a title that reads "Positions" from the header further down."""
    rows = (_header(re.split(f"[{_DELIMITERS}]", line)) for line in below)
    alone = len([name for name in header if name]) == 1
    headers = (row for row in rows if "position" in row or instances.instance_columns(row, numbers))
    return alone and any(len(set(row)) > 1 for row in headers)


def _table(
    lines: list[str], start: int, delimiter: str, header: list[str], spread: list[str]
) -> Iterator[Row]:
    """The position is `spread` over these columns, if there are any."""
    named = [name for name in header if name]
    for name in [*_COLUMNS, *spread]:
        if named.count(name) > 1:
            raise InputError(f"line {start}: two columns are called {name}. Keep one.")
    others = [name for name in named if name not in _COLUMNS and name not in spread]
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = list(_cells(lines, start, delimiter))
    # Rows may be labelled #1, #2 and so on, unless others go by a number alone.
    labelled = header[0] != "position" and not any(cells[0][:1].isdigit() for _, cells in rows)
    for number, cells in rows:
        is_label = labelled and re.match(r"#\d", cells[0]) and any(cells[1:])
        if _COMMENT.match(cells[0]) and not is_label:
            continue
        filled = [cell for cell in cells if cell]
        if len(filled) == len(named) and _header(filled) == named:
            continue  # the header again, where two files were joined
        if len(named) == 1:  # the only column: delimiters can only stand between moves
            yield Row(number, bare(" ".join(cells[width - 1 :])))
            continue
        if any(cells[width:]):
            raise InputError(
                f"line {number}: it has more cells than the header. "
                "Separate moves with spaces, or put them in double quotes."
            )
        row = dict(zip(header, [cell.strip("'") for cell in cells] + [""] * width, strict=False))
        best_moves = plain(row.get("best_moves", ""))
        for name in [name for name in spread if not row[name]]:
            raise InputError(f"line {number}: its {clip(name)} is empty. Give it a number.")
        position = " ".join(instances.with_point(row[name]) for name in spread) or row["position"]
        cells_by_name = {name: plain(row[name]) for name in others}
        yield Row(number, plain(position), best_moves, row.get("set"), cells_by_name)


def _cells(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that has any."""
    # Strict reading catches an unclosed quote, but also refuses spaces after a closed one.
    body = io.StringIO(re.sub(rf'(?m)" +(?=[{delimiter}]|$)', '"', "\n".join(lines[start:])))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start
    try:
        for cells in reader:
            number = start + reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise InputError(f"line {number + 1}: {error}. Check its quotes.") from None


MAX_POSITIONS, MAX_LINE = 100_000, 100_000


def read_lines(text: str, notation: Notation) -> Iterator[Transcript]:
    """Read one position a line, or a table with a `position` column."""
    game = notation.game
    most = f"{MAX_POSITIONS:,}"
    too_many = f"it has over {most} positions. It needs 1 to {most}: split it."
    if text.count("\n") > 3 * MAX_POSITIONS:
        raise InputError(too_many)
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number} has over {MAX_LINE:,} characters. {forms_read(game)}")
    numbers = game.instance_length if isinstance(game, RandomStart) else 0
    rows = list(rows_of(text, partial(_is_moves, notation=notation), numbers))
    if len(rows) > 1 and _names_cells(rows[0], rows[1], game):
        _require_reading_order(rows.pop(0), notation)
    if len(rows) > MAX_POSITIONS:
        raise InputError(too_many)
    texts = [row.position for row in rows]
    expected = [f for f in game.line_formats if any(_recognises(f, text, game) for text in texts)]
    for row in rows:
        place = f"line {row.line}"
        try:
            read = _read_row(row.position, notation, expected)
            column, optimum = instances.optimum_in(row.others if game.seats == 1 else {})
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        best_moves = row.best_moves or read.best_moves
        unread = (*(name for name in row.others if name != column), *read.unread)
        read = replace(read, best_moves=best_moves, optimum=optimum)
        yield replace(read, place=place, group=row.group, unread=unread)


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
        DESCRIPTION_OF_CELLS,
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
    if game.has_random_start:
        return Transcript(text)
    for form in game.line_formats:
        if read := form.read(text, game.board, form in expected):
            return read
    names = notation.split(text)
    if not names or notation.knows(names[0]):
        return Transcript(text)
    if board := read_board(text, game.board):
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
