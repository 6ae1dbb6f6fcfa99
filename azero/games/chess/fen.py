"""Positions as FEN."""

import re

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.chess import states as rows
from azero.games.chess.position import BISHOP, BLACK, KING, LETTERS, PAWN, ROOK, WHITE

FEN = re.compile(
    r"""\s*(?:position\s+)?(?:fen\s+)?
    (?P<cells>(?:[1-8a-z]+/){4,}[1-8a-z]+)(?!\S)
    (?:\s+(?P<side>[wb])(?![^\s;])
        (?:\s+(?P<castling>-|[kq]{1,4})(?![^\s;])
            (?:\s+(?P<skipped>-|[a-h][1-8])(?![^\s;])
                (?:\s+(?P<clock>\d{1,4})(?![^\s;])(?:\s+(?P<number>\d{1,4})(?![^\s;]))?)?
    )?)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
"""All after the side to move may be left out, as EPD leaves out the counters."""
_CASTLING = {"K": (60, 63), "Q": (60, 56), "k": (4, 7), "q": (4, 0)}
"""The cells of the king and the rook."""
_MOST_PIECES = 16


def pieces_of(state: Array, board: Board) -> Array:
    """Return the cells without the marks for castling and en passant."""
    kinds = np.array([*range(KING + 1), ROOK, PAWN])
    cells = state[: board.cells]
    return np.sign(cells) * kinds[np.abs(cells)]


def write_fen(state: Array, board: Board) -> str:
    letters = [LETTERS[p].upper() if p > 0 else LETTERS[-p] for p in pieces_of(state, board)]
    lines = ["".join(letters[at : at + board.width]) for at in range(0, board.cells, board.width)]
    cells = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(lines))
    fields = state[board.cells :].tolist()
    side = fields[rows.PLAYER]
    contents = abs(state[: board.cells])
    rooks = np.flatnonzero(contents == rows.CASTLING_ROOK)
    castling = "".join(flag for flag, (_, rook) in _CASTLING.items() if rook in rooks)
    skipped = "-"
    for pawn in np.flatnonzero(contents == rows.SKIPPING_PAWN).tolist():
        skipped = board.cell_name(pawn - board.width if side == WHITE else pawn + board.width)
    number = 100 * fields[rows.HUNDREDS] + fields[rows.MOVE_NUMBER]
    return f"{cells} {'wb'[side]} {castling or '-'} {skipped} {fields[rows.CLOCK]} {number}"


def read_fen(fen: re.Match[str], board: Board) -> Array:
    """Return the state of a match of FEN, or explain why it can be none."""
    if not fen["side"]:
        raise InputError("the FEN does not say who moves. Write w or b after its rows.")
    side = WHITE if fen["side"].lower() == "w" else BLACK
    cells = _read_cells(fen["cells"], board)
    _require_pieces(cells, board)
    _mark_castling(cells, fen["castling"] or "-", board)
    _mark_skipping_pawn(cells, fen["skipped"] or "-", side, board)
    fields = rows.new_fields()
    fields[rows.PLAYER] = side
    fields[rows.CLOCK] = min(int(fen["clock"] or 0), rows.LAST_CLOCK)
    fields[[rows.HUNDREDS, rows.MOVE_NUMBER]] = divmod(max(1, int(fen["number"] or 1)), 100)
    state = np.concatenate([cells, fields])
    if not rows.settle(state, board.width):
        raise InputError("in the FEN, the side that does not move is in check. Check its w or b.")
    return state


def _read_cells(text: str, board: Board) -> Array:
    lines = re.sub(r"\d", lambda gap: "." * int(gap[0]), text).split("/")
    if len(lines) != board.height:
        size = len(lines)
        advice = f"Choose the board {size}x{size}." if size in (5, 6, 8) else "Count them again."
        raise InputError(f"the FEN has {size} rows, and the board is {board}. {advice}")
    for line, written in zip(lines, text.split("/"), strict=True):
        if len(line) != board.width or not set(line.lower()) <= set(LETTERS):
            raise InputError(
                f"the FEN's row '{clip(written, 20)}' should fill {board.width} squares with "
                "digits and the letters PNBRQK."
            )
    letters = "".join(lines)
    signs = [1 if letter.isupper() else -1 for letter in letters]
    return (np.array([LETTERS.index(letter) for letter in letters.lower()]) * signs).astype(np.int8)


def _require_pieces(cells: Array, board: Board) -> None:
    for sign, colour in ((1, "White"), (-1, "Black")):
        if (cells == sign * KING).sum() != 1:
            raise InputError(f"the FEN must give {colour} exactly one king.")
        if (sign * cells > 0).sum() > _MOST_PIECES:
            raise InputError(f"the FEN gives {colour} over {_MOST_PIECES} pieces. Take some off.")
    if PAWN in abs(cells.reshape(board.height, board.width)[[0, -1]]):
        raise InputError("the FEN has a pawn on the first or the last rank. Move it.")
    if board.width == 6 and BISHOP in abs(cells):
        raise InputError("the FEN has a bishop, and Los Alamos chess has none. Take it off.")


def _mark_castling(cells: Array, flags: str, board: Board) -> None:
    for flag in sorted(set(flags) - {"-"}):
        king, rook = _CASTLING[flag]
        sign = 1 if flag.isupper() else -1
        if board.width != 8 or (cells[king], cells[rook]) != (sign * KING, sign * ROOK):
            raise InputError(
                f"the FEN allows castling with {flag}, which its pieces do not. Drop it."
            )
        cells[rook] = sign * rows.CASTLING_ROOK


def _mark_skipping_pawn(cells: Array, name: str, side: int, board: Board) -> None:
    if name == "-":
        return
    column = ord(name[0].lower()) - ord("a")
    rank, row, sign = ("6", 3, -1) if side == WHITE else ("3", 4, 1)
    pawn = 8 * row + column
    behind = pawn + 8 * sign
    if board.width != 8 or name[1] != rank or cells[pawn] != sign * PAWN or cells[behind]:
        raise InputError(f"the FEN names {name} for en passant, which no pawn has skipped. Write -")
    cells[pawn] = sign * rows.SKIPPING_PAWN
