"""The files of chess programs: PGN, and lines of FEN or EPD.

python-chess reads and writes PGN. It is under the GPL, so it is an extra, and no rule needs it.
"""

import importlib
import io
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.chess.fen import FEN
from azero.games.display import FileFormat, LineFormat, Transcript
from azero.games.records.reader import is_chess_pgn

_RESULTS = {"1-0": 1, "0-1": -1, "1/2-1/2": 0}
_STANDARD = ("standard", "chess", "normal", "from position")
_OPERATION = re.compile(r"""\s*([a-z]\w*)((?:"[^"]*"|[^;])*);?""", re.IGNORECASE)


def _python_chess() -> Any:
    try:
        return importlib.import_module("chess.pgn")
    except ImportError:
        raise InputError("PGN needs python-chess. Run: pip install 'azero[chess]'") from None


class Pgn(FileFormat):
    """Each game's main line. Comments and variations are passed over."""

    description = "PGN, with the extra chess"

    def recognises(self, text: str) -> bool:
        return is_chess_pgn(text)

    def read(self, text: str) -> Iterator[Transcript]:
        pgn = _python_chess()
        logging.getLogger(pgn.__name__).disabled = True  # its errors are raised below
        file = io.StringIO(text)
        number = 0
        while (game := pgn.read_game(file)) is not None:
            number += 1
            tags = game.headers
            if tags.get("Variant", _STANDARD[0]).lower() not in _STANDARD:
                variant = clip(tags["Variant"])
                raise InputError(f"game {number}: azero does not play {variant}. Leave it out.")
            if game.errors:
                raise InputError(f"game {number}: {clip(str(game.errors[0]), 120)}. Mend that.")
            moves = " ".join(move.uci() for move in game.mainline_moves())
            yield Transcript(
                f"{tags['FEN']} moves {moves}" if "FEN" in tags else moves,
                f"game {number}",
                board=Board(8, 8),
                result=_RESULTS.get(tags["Result"]),
                first=None if tags["White"] == "?" else tags["White"],
                second=None if tags["Black"] == "?" else tags["Black"],
            )


def write_pgn(fen: str, moves: Sequence[str], names: Sequence[str], result: int | None) -> str:
    """Return one game, with the empty line that parts it from the next."""
    pgn = _python_chess()
    game = pgn.Game()
    game.setup(fen)
    game.add_line(map(pgn.chess.Move.from_uci, moves))
    white, black = (clip(name, 255).replace("\\", "/").replace('"', "'") or "?" for name in names)
    spelled = next((text for text, number in _RESULTS.items() if number == result), "*")
    game.headers.update(Event="azero", White=white, Black=black, Result=spelled)
    return f"{game.accept(pgn.StringExporter(columns=80))}\n\n"


class Epd(LineFormat):
    """A FEN, followed by moves or by operations. `bm` lists best moves, and `am` those to avoid."""

    description = "a FEN, perhaps with moves after it, or EPD with bm or am"

    def recognises(self, line: str, board: Board) -> bool:
        return FEN.match(line) is not None

    def read(self, line: str, board: Board, expected: bool) -> Transcript | None:
        fen = FEN.match(line)
        if fen is None:
            return None
        rest = line[fen.end() :].lstrip(" \t;")
        if not re.match(r"(?!moves\b)(?:[a-z]{2,}|c\d|D\d)\s", rest):
            return Transcript(f"{fen[0]} {rest}")
        operations = {key: value.strip() for key, value in _OPERATION.findall(rest)}
        position = fen[0]
        if fen["skipped"] and not fen["clock"]:
            position += f" {operations.pop('hmvc', 0)} {operations.pop('fmvn', 1)}"
        return Transcript(
            position,
            best_moves=operations.pop("bm", ""),
            bad_moves=operations.pop("am", ""),
            unread=tuple(key for key in operations if key != "id"),
        )
