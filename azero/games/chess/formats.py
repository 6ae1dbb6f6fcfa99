"""The files of chess programs: PGN, and lines of FEN or EPD.

python-chess writes PGN. It is under the GPL, so it is an extra, and no rule needs it.
"""

import importlib
import re
from collections.abc import Iterator, Sequence

from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.chess.fen import FEN
from azero.games.display import FileFormat, LineFormat, Transcript
from azero.games.records.pgn import pgn_games
from azero.games.records.reader import is_chess_pgn

VARIANTS = {"chess": Board(8, 8), "losalamos": Board(6, 6), "gardner": Board(5, 5)}
"""The boards, by the names that chess programs have for them."""
VARIANT_NAMES = {board: name for name, board in VARIANTS.items()}
_STANDARD = ("", "standard", "normal", "fromposition")
_RESULTS = {"1-0": 1, "0-1": -1, "1/2-1/2": 0, "½-½": 0}
_OPERATION = re.compile(r"""\s*([a-z]\w*)((?:"[^"]*"|[^;])*);?""", re.IGNORECASE)


class Pgn(FileFormat):
    """Each game's main line. Comments and variations are passed over.

    The rules read its moves. python-chess skips what it cannot read, and so takes `Sf3` for `f3`.
    """

    description = "PGN"

    def recognises(self, text: str) -> bool:
        return is_chess_pgn(text)

    def read(self, text: str) -> Iterator[Transcript]:
        for number, (tags, moves) in enumerate(pgn_games(text, "|".join(_RESULTS)), 1):
            variant = re.sub(r"\W", "", tags.get("Variant", "")).lower()
            if variant not in (*_STANDARD, *VARIANTS):
                name = clip(tags["Variant"])
                raise InputError(f"game {number}: azero does not play {name}. Leave it out.")
            if "FEN" in tags and not FEN.match(tags["FEN"]):
                raise InputError(f"game {number}: its tag FEN holds no FEN. Mend that.")
            names = {key: tags[key] for key in ("White", "Black") if tags.get(key, "?") != "?"}
            yield Transcript(
                " ".join([tags.get("FEN", ""), "moves", *moves]),
                f"game {number}",
                board=VARIANTS.get(variant, VARIANTS["chess"]),
                result=_RESULTS.get(tags.get("Result", "")),
                first=names.get("White"),
                second=names.get("Black"),
            )


def write_pgn(fen: str, moves: Sequence[str], names: Sequence[str], result: int | None) -> str:
    """Return one game, with the empty line that parts it from the next."""
    try:
        pgn = importlib.import_module("chess.pgn")
    except ImportError:
        raise InputError("Writing PGN needs python-chess: pip install 'azero[chess]'") from None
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
