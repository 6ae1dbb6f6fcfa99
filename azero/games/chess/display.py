"""How chess is written and drawn."""

import re
from collections.abc import Sequence

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.abilities import OwnNotation
from azero.games.chess import formats, san
from azero.games.chess import states as rows
from azero.games.chess.fen import FEN, pieces_of, read_fen, write_fen
from azero.games.chess.position import KING, LETTERS, PAWN
from azero.games.game import Game
from azero.games.notation import Notation

_SYMBOLS = np.array(["", *"♙♘♗♖♕♔", *"♚♛♜♝♞♟"])
"""By piece. Black's are negative, and so count from the end."""
_ENDINGS = {
    rows.CHECKMATE: "by checkmate",
    rows.STALEMATE: "by stalemate",
    rows.DEAD_MATERIAL: "as neither side has the pieces to mate",
    rows.FIFTY_MOVES: "by the rule of fifty moves",
    rows.REPETITION: "by threefold repetition",
}
_NO_MOVE = re.compile(
    r"\b\d+\.+|(?<!\S)\d+(?!\S)|\{[^{}]*\}|\b(?:position|startpos|moves)\b|\be\.p\.|(?:1-0|0-1|1/2-1/2|\*)\s*$"
)


class ChessDisplay(Game, OwnNotation):
    """Moves are named as in UCI, and positions as in FEN."""

    title = "Chess"
    usual_boards = ("8x8", "6x6", "5x5")
    look = "pieces"
    side_names = ("White", "Black")
    file_formats = (formats.Pgn(),)
    line_formats = (formats.Epd(),)

    def move_cells(self, state: Array, action: int) -> tuple[int, int]:
        grid = np.arange(self.board.cells).reshape(self.board.height, self.board.width)
        seen = (grid[::-1] if self.to_move(state) else grid).ravel()
        ends = self.move_ends
        return int(seen[ends.source[action]]), int(seen[ends.target[action]])

    def move_name_in(self, state: Array, action: int) -> str:
        source, target = self.move_cells(state, action)
        name = self.board.cell_name(source) + self.board.cell_name(target)
        promotes = abs(state[source]) == PAWN and self.move_ends.target[action] < self.board.width
        return name + "qnbr"[self.move_ends.kind[action]] if promotes else name

    def split_moves(self, text: str) -> list[str]:
        """Also pass over move numbers, comments, a result, and the words of UCI's `position`."""
        return super().split_moves(_NO_MOVE.sub(" ", text))

    def moves_called(self, state: Array, name: str, actions: Sequence[int]) -> list[int]:
        pieces = abs(pieces_of(state, self.board))
        by_name = {self.move_name_in(state, action): action for action in actions}
        moves = [
            san.Move(text, LETTERS[pieces[self.move_cells(state, action)[0]]].upper())
            for text, action in by_name.items()
        ]
        return [by_name[text] for text in san.moves_called(name, moves)]

    def stones(self, state: Array) -> Array:
        cells = state[: self.board.cells].reshape(self.board.height, self.board.width)
        return (cells > 0) + 2 * (cells < 0)

    def piece_symbols(self, state: Array) -> Array:
        return _SYMBOLS[pieces_of(state, self.board)].reshape(self.board.height, self.board.width)

    def checked_cells(self, state: Array) -> list[int]:
        if not rows.is_in_check(np.array(state), self.board.width):
            return []
        king = -KING if self.to_move(state) else KING
        return np.flatnonzero(state[: self.board.cells] == king).tolist()

    def why_over(self, state: Array) -> str:
        return _ENDINGS.get(state[self.board.cells + rows.STATUS], "")

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        raise InputError("cells do not tell the pieces of chess apart. Give a FEN.")

    def read_set_up(self, text: str) -> tuple[Array | None, str]:
        fen = FEN.match(text)
        return (read_fen(fen, self.board), text[fen.end() :]) if fen else (None, text)

    def write_set_up(self, state: Array) -> str:
        return write_fen(state, self.board)

    def played_on(self, state: Array) -> Array:
        """People draw by repetition and by the fifty moves only if they claim it."""
        state = state.copy()
        fields = state[self.board.cells :]
        if fields[rows.STATUS] in (rows.DEAD_MATERIAL, rows.FIFTY_MOVES, rows.REPETITION):
            fields[rows.STATUS] = rows.OPEN
        return state

    @property
    def record_suffix(self) -> str | None:
        return "pgn" if self.board.width == 8 else None

    def write_record(
        self, start: Array, actions: Sequence[int], names: Sequence[str], result: int | None
    ) -> str:
        moves = Notation(self).names_of(actions, start)
        return formats.write_pgn(self.write_set_up(start), moves, names, result)

    def with_recent_moves(self, state: Array) -> tuple[str, list[str]]:
        """Return a FEN and the moves from there to a state, as far back as a repetition reaches."""
        earlier = state.copy()
        fields = earlier[self.board.cells :]
        plies = int(fields[rows.TRAIL_LENGTH])
        ranks, files = np.divmod(fields[rows.TRAIL : rows.TRAIL + 2 * plies], 8)
        trail = (ranks * self.board.width + files).reshape(-1, 2).tolist()
        for source, target in reversed(trail):
            earlier[[source, target]] = earlier[[target, source]]
        number = 100 * int(fields[rows.HUNDREDS]) + int(fields[rows.MOVE_NUMBER])
        earlier_number, side = divmod(2 * number + self.to_move(state) - plies, 2)
        fields[rows.PLAYER] = side
        fields[[rows.HUNDREDS, rows.MOVE_NUMBER]] = divmod(earlier_number, 100)
        fields[rows.CLOCK] -= plies
        moves = ["".join(map(self.board.cell_name, ends)) for ends in trail]
        return self.write_set_up(earlier), moves
