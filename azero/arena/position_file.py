"""Read a file of positions, as people really save one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from azero.base.errors import InputError, clip
from azero.base.text import decode
from azero.games.notation import START, Notation
from azero.games.positions import Positions

MAX_BYTES, MAX_POSITIONS = 20_000_000, 100_000
_DELIMITERS = ",;\t|"
_COLUMNS = ("position", "best_moves", "set")


@dataclass(frozen=True)
class Entry:
    """One unfinished position of a file."""

    position: Positions
    best_moves: frozenset[int] | None = None
    group: str | None = None
    """Its `set` column."""
    line: int | None = None


def read_open_position(notation: Notation, text: str) -> Positions:
    """Read a position that has a move to make."""
    position = notation.read(text)
    if not notation.game.survey(position.states).open[0]:
        moves = position.moves(0)
        raise InputError(
            f"move {len(moves)}, '{notation.names[moves[-1]]}', ends the game, "
            "so there is nothing to analyze. Leave it out."
        )
    return position


def read_positions(path: Path, notation: Notation) -> list[Entry]:
    """Read one position a line, or a table with a `position` column."""
    text = _text_of(path)
    if text.count("\n") > 3 * MAX_POSITIONS:
        raise InputError(f"{path} has over {MAX_POSITIONS:,} positions. Split it.")
    try:
        rows = list(_rows(text, notation))
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    if not 1 <= len(rows) <= MAX_POSITIONS:
        raise InputError(f"{path} has {len(rows):,} positions. It needs 1 to {MAX_POSITIONS:,}.")
    entries = []
    for number, row in rows:
        try:
            entries.append(_entry(number, row, notation))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return entries


def _entry(line: int, row: dict[str, str], notation: Notation) -> Entry:
    if not row["position"]:
        raise InputError(f"the position is empty. Write {START} for the start.")
    position, best = read_open_position(notation, _plain(row["position"])), set()
    for name in notation.game.split_moves(_plain(row.get("best_moves", ""))):
        try:
            best.add(notation.read_move(position.states[0], name))
        except InputError as error:
            raise InputError(f"best move '{clip(name, 20)}': {error}.") from None
    return Entry(position, frozenset(best) or None, row.get("set"), line)


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check positions.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{path} is a workbook or an archive. Save it as CSV or plain text.")
    return re.sub(r"(?m)^```\w*$", "", decode(data))  # the fence around text pasted from Markdown


def _plain(text: str) -> str:
    """Undo what editors put in: no-break spaces, wide letters and typographic dashes."""
    return re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text))


def _rows(text: str, notation: Notation) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each position's line number and cells."""
    lines = text.split("\n")
    for index, line in enumerate(lines[:50]):
        if _is_position(_bare(line), notation):
            break
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = [_column(cell) for cell in line.split(delimiter)]
            if "position" in header and not _header_follows(lines[index + 1 : 50], header):
                yield from _table(lines, index + 1, delimiter, header)
                return
    for number, line in enumerate(lines, 1):
        if (position := _bare(line)) and not position.startswith("#"):
            yield number, {"position": position}


def _header_follows(lines: list[str], header: list[str]) -> bool:
    """Tell a title that reads "Positions" from the header further down."""
    cells = ({_column(cell) for cell in re.split(f"[{_DELIMITERS}]", line)} for line in lines)
    return sum(map(bool, header)) == 1 and any("position" in row and len(row) > 1 for row in cells)


def _table(
    lines: list[str], start: int, delimiter: str, header: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    named = [name for name in header if name]
    for name in _COLUMNS:
        if named.count(name) > 1:
            raise InputError(f"line {start}: two columns are called {name}. Keep one.")
    # Strict reading catches an unclosed quote, but also refuses spaces after a closed one.
    body = io.StringIO(re.sub(rf'(?m)" +(?=[{delimiter}]|$)', '"', "\n".join(lines[start:])))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start
    try:
        for cells in reader:
            number, cells = start + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells) or [_column(cell) for cell in cells if cell] == named:
                continue
            if cells[0].startswith("#") and (header[0] == "position" or not any(cells[1:])):
                continue
            if len(named) == 1:  # the only column: delimiters can only stand between moves
                yield number, {"position": _bare(" ".join(cells[header.index("position") :]))}
            elif any(cells[max(i for i, name in enumerate(header) if name) + 1 :]):
                raise InputError(
                    f"line {number}: it has more cells than the header. "
                    "Separate moves with spaces, or put them in double quotes."
                )
            else:
                row = dict(zip(header, cells + [""] * len(header), strict=False))
                yield number, {name: row[name].strip("'") for name in _COLUMNS if name in row}
    except csv.Error as error:
        raise InputError(f"line {number + 1}: {error}. Check its quotes.") from None


def _column(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip().strip("\"'#").strip().lower())
    return {"positions": "position", "best_move": "best_moves", "bestmoves": "best_moves"}.get(
        name, name
    )


def _bare(line: str) -> str:
    """Strip the quotes and the empty cells that a spreadsheet puts around a line."""
    return re.sub('["\u201c\u201d]', " ", _plain(line)).strip(f" '{_DELIMITERS}")


def _is_position(text: str, notation: Notation) -> bool:
    names = notation.game.split_moves(text)
    return bool(names) and all(map(notation.knows, names))
