"""The Smart Game Format: for any game that has a number in it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
from sgfmill import sgf_grammar

from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.formats import FileFormat, Transcript
from azero.games.game import Game

_GO, _GOMOKU = 1, 4
_RESULTS = {1: "B+", 0: "0", -1: "W+"}
_SET_UP = {"AE": 0, "AB": 1, "AW": 2}
_Node = dict[str, list[bytes]]


@dataclass(frozen=True)
class Sgf(FileFormat):
    """The main line of each game of a collection, with any stones that were set up before it."""

    number: int
    """The game's value of GM."""
    usual_board: Board
    cell_name: Callable[[Board, int], str]
    free_passes: bool = False
    """Whether a player may always pass. Records then leave some passes out, and add others."""

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"SGF with GM[{self.number}]"

    def recognises(self, text: str) -> bool:
        numbers = re.findall(r"(?<![A-Z])GM\s*\[\s*(\d+)", text)
        if not numbers and re.search(r"(?<![A-Z])(KM|HA)\s*\[", text):
            numbers = [str(_GO)]
        is_sgf = re.search(r"(?m)^[ \t]*\(\s*;", text) is not None
        return is_sgf and (not numbers or str(self.number) in numbers)

    def read(self, text: str) -> Iterator[Transcript]:
        try:
            trees = sgf_grammar.parse_sgf_collection(text.encode())
        except ValueError as error:
            reason = str(error).rpartition(": ")[2]
            raise InputError(f"its SGF is damaged or cut short: {reason}.") from None
        for number, tree in enumerate(trees, 1):
            try:
                yield self._game(list(sgf_grammar.main_sequence_iter(tree)), f"game {number}")
            except InputError as error:
                raise InputError(f"game {number}: {error}") from None

    def _game(self, nodes: list[_Node], place: str) -> Transcript:
        root = {key: _text(values[0]) for key, values in nodes[0].items()}
        if root.get("GM", str(self.number)) != str(self.number):
            raise InputError(
                f"it is GM[{clip(root['GM'])}], not GM[{self.number}]. Split the file."
            )
        board = self._board(root.get("SZ"))
        stones, to_move = np.zeros(board.cells, np.int8), None
        if root.get("HA", "0") not in ("", "0", "1"):
            to_move = 1
        moves: list[tuple[int, str]] = []
        for node in nodes:
            for key in sorted(node.keys() & _SET_UP.keys()):
                if moves:
                    raise InputError(f"{key} changes the board after move {len(moves)}.")
                for value in node[key]:
                    stones[_area(_text(value), board)] = _SET_UP[key]
            if "PL" in node:
                to_move = {"B": 0, "W": 1}.get(_text(node["PL"][0]).upper())
            for seat, key in enumerate("BW"):
                moves += [(seat, self._move(_text(value), board)) for value in node.get(key, ())]
        if self.free_passes:
            moves = _in_turn(moves)
        first = moves[0][0] if moves else to_move
        return Transcript(
            " ".join(name for _, name in moves),
            place,
            movers=tuple(seat for seat, _ in moves),
            stones=stones if stones.any() or (self.free_passes and first == 1) else None,
            to_move=first,
            settings=_komi(root) if self.number == _GO else {},
            board=board,
            any_k=True,
            result={"B": 1, "W": -1, "0": 0, "D": 0}.get(root.get("RE", "")[:1].upper()),
            first=root.get("PB"),
            second=root.get("PW"),
        )

    def _board(self, size: str | None) -> Board:
        if size is None:
            return self.usual_board
        width, _, height = size.partition(":")
        board, k = Board.parse(f"{width}x{height or width}"), self.usual_board.k
        return Board(board.width, board.height, k and min(k, max(board.width, board.height)))

    def _move(self, point: str, board: Board) -> str:
        if not point or (point == "tt" and max(board.width, board.height) < 20):
            return "pass"
        return self.cell_name(board, _cell(point, board))


def _in_turn(moves: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Put a pass between two moves of one side, and drop passes after which play went on."""
    kept: list[tuple[int, str]] = []
    for seat, name in moves:
        left_out = [(1 - seat, "pass")] if kept and kept[-1][0] == seat else []
        for move in [*left_out, (seat, name)]:
            if [earlier for _, earlier in kept[-2:]] == ["pass", "pass"]:
                del kept[-2:]
            kept.append(move)
    return kept


def _komi(root: dict[str, str]) -> dict[str, float]:
    text = root.get("KM", "").replace(",", ".")
    if not re.fullmatch(r"([+-]?\d{1,9}(\.\d*)?)?", text):
        raise InputError(f"KM[{clip(text, 20)}] is no komi. Write it as KM[7.5].")
    return {"komi": float(text)} if text else {}


def _text(value: bytes) -> str:
    return sgf_grammar.simpletext_value(value).decode().strip()


def _cell(point: str, board: Board) -> int:
    """Read a point: its column and its row, with `aa` at the top left."""
    x, y = ascii_lowercase.find(point[:1].lower()), ascii_lowercase.find(point[1:].lower())
    if len(point) != 2 or not (0 <= x < board.width and 0 <= y < board.height):
        raise InputError(f"[{clip(point, 20)}] is no point of the board {board}.")
    return y * board.width + x


def _area(text: str, board: Board) -> list[int]:
    """Read one point, or a rectangle such as `aa:cb`."""
    first, _, last = text.partition(":")
    top, left = divmod(_cell(first, board), board.width)
    bottom, right = divmod(_cell(last or first, board), board.width)
    return [y * board.width + x for y in range(top, bottom + 1) for x in range(left, right + 1)]


def sgf_of(game: Game) -> Sgf | None:
    """Return the game's kind of SGF, if it has one. That cannot name a line length but five."""
    kinds = [form for form in game.file_formats if isinstance(form, Sgf)]
    gomoku = game.speaks_gomocup and game.board.k == 5
    return next((kind for kind in kinds if kind.number != _GOMOKU or gomoku), None)


def game_tree(
    game: Game, moves: Sequence[int], black: str, white: str, result: int | None, margin: str = ""
) -> str:
    """Return one game as a line. `margin` is what it was won by: points, or R for resignation."""
    kind, (width, height) = sgf_of(game), (game.board.width, game.board.height)
    assert kind
    size = width if width == height else f"{width}:{height}"
    root = f"FF[4]GM[{kind.number}]SZ[{size}]CA[UTF-8]PB[{_escape(black)}]PW[{_escape(white)}]"
    if kind.number == _GO:
        root += f"RU[Chinese]KM[{game.rule_settings()['komi']:g}]"
    if result is not None:
        root += f"RE[{_RESULTS[result]}{margin if result else ''}]"
    nodes = "".join(
        f";{'BW'[ply % 2]}[{_point(action, game.board)}]" for ply, action in enumerate(moves)
    )
    return f"(;{root}{nodes})\n"


def _point(action: int, board: Board) -> str:
    """Write a column and a row, with `aa` at the top left. A pass is empty."""
    if action >= board.cells:
        return ""
    return ascii_lowercase[action % board.width] + ascii_lowercase[action // board.width]


def _escape(text: str) -> str:
    readable = text.encode(errors="replace").decode()  # a path may hold bytes that are no UTF-8
    return re.sub(r"([\\\]])", r"\\\1", readable)
