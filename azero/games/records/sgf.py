"""Read and write the Smart Game Format, for any game that has a number in it."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np
from sgfmill import sgf_grammar

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.abilities import OwnNotation
from azero.games.board import Board
from azero.games.display import FileFormat, Transcript
from azero.games.game import Game

GO, OTHELLO, GOMOKU, HEX = 1, 2, 4, 11
"""The values of GM."""
SEATS = {"B": 0, "W": 1}

_SET_UP = {"AE": 0, "AB": 1, "AW": 2}
_ENDINGS = {"resign": "R", "forfeit": "F"}
"""Some programs write these as a last move."""
_WIN = re.compile(
    r"(?:(B)(?:lack)?|W(?:hite)?)(?:\s*\+\s*(.*)|\s+(?:wins|won)\b.*)?", re.IGNORECASE
)
_DRAW = re.compile(r"0(?:\.0*)?|draw|jigo|d", re.IGNORECASE)
_LITTLE_GOLEM = {"go": GO, "rv": OTHELLO, "reversi": OTHELLO, "gomoku": GOMOKU, "hex": HEX}
"""That server writes no GM, but the game's name starts each event's."""
_WIDER_ENCODINGS = {
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "big5": "cp950",
    "euc_kr": "cp949",
    "iso8859-1": "cp1252",
}
"""Files that name the first often hold characters of the second."""
_Node = dict[str, list[bytes]]


@dataclass
class Course:
    """A game's main line."""

    stones: Array
    """Those that were set up before the first move."""
    moves: list[tuple[int, str]] = field(default_factory=list)
    """Each seat, and its move as the file spells it."""
    next_seat: int | None = None
    """Who plays after the last move, where the file says so."""


@dataclass(frozen=True)
class Sgf(FileFormat):
    """The main line of each game of a collection, with any stones that were set up before it."""

    number: int
    usual_board: Board
    cell_name: Callable[[Board, int], str]
    has_passes: bool = False

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"SGF with GM[{self.number}]"

    def recognises(self, text: str) -> bool:
        numbers = _game_numbers(text)
        is_sgf = re.search(r"(?m)^[ \t]*\(\s*;", text) is not None
        return is_sgf and (not numbers or str(self.number) in numbers)

    def read(self, text: str, most_moves: int | None = None) -> Iterator[Transcript]:
        """Yield the games, each cut to `most_moves` if that is given."""
        try:
            trees = sgf_grammar.parse_sgf_collection(text.encode())
        except ValueError as error:
            reason = str(error).rpartition(": ")[2]
            raise InputError(f"its SGF is damaged or cut short: {reason}.") from None
        for number, tree in enumerate(trees, 1):
            nodes = list(sgf_grammar.main_sequence_iter(tree))
            try:
                yield self._game(nodes, f"game {number}", most_moves)
            except InputError as error:
                raise InputError(f"game {number}: {error}") from None

    def settings(self, root: Mapping[str, str], course: Course) -> dict[str, Any]:
        """Return the `rule_settings` that a game was played with."""
        return {}

    def put_in_turn(self, root: Mapping[str, str], course: Course, board: Board) -> None:
        """Mend a course in place, so that the rules arrive at its last board and its next seat."""
        if not course.moves or course.next_seat != course.moves[-1][0]:
            return
        if self.has_passes:
            course.moves.append((1 - course.moves[-1][0], ""))
        else:
            self.set_up_moves(course, len(course.moves), board)

    def set_up_moves(self, course: Course, count: int, board: Board) -> None:
        """Turn the first moves into stones that were set up, in a game without captures."""
        for seat, point in course.moves[:count]:
            course.stones[self.cell(point, board)] = 1 + seat
        del course.moves[:count]

    def cell(self, point: str, board: Board) -> int:
        """Read a point: its column and its row, with `aa` at the top left."""
        x, y = ascii_lowercase.find(point[:1].lower()), ascii_lowercase.find(point[1:].lower())
        if len(point) != 2 or not (0 <= x < board.width and 0 <= y < board.height):
            raise InputError(f"[{clip(point, 20)}] is no point of the board {board}.")
        return y * board.width + x

    def move_name(self, point: str, board: Board) -> str:
        """Return the game's name for a move of a file."""
        if is_pass(point, board):
            return "pass"
        return self.cell_name(board, self.cell(point, board))

    def point(self, action: int, board: Board) -> str:
        """Write a move. A pass is empty."""
        if action >= board.cells:
            return ""
        return ascii_lowercase[action % board.width] + ascii_lowercase[action // board.width]

    def rule_properties(self, game: Game) -> str:
        """Write a game's `rule_settings`."""
        return ""

    def _game(self, nodes: list[_Node], place: str, most_moves: int | None) -> Transcript:
        root = _game_info(nodes)
        if root.get("GM", str(self.number)) != str(self.number):
            raise InputError(f"it is GM[{clip(root['GM'])}], not GM[{self.number}]. Split it.")
        board = self._board(root.get("SZ"))
        course = self._course(nodes, board, most_moves)
        self.put_in_turn(root, course, board)
        result, margin = _result(root.get("RE", ""))
        if course.moves and course.moves[-1][1].lower() in _ENDINGS:
            loser, ending = course.moves.pop()
            if result is None:
                result = 2 * loser - 1
                margin = _ENDINGS[ending.lower()]
        first = course.moves[0][0] if course.moves else course.next_seat
        from_start = not course.stones.any() and (first != 1 or self.number in (OTHELLO, GOMOKU))
        return Transcript(
            " ".join(self.move_name(point, board) for _, point in course.moves),
            place,
            movers=tuple(seat for seat, _ in course.moves),
            stones=None if from_start else course.stones,
            to_move=first,
            settings=self.settings(root, course),
            board=board,
            any_k=True,
            result=result,
            margin=margin,
            first=root.get("PB"),
            second=root.get("PW"),
        )

    def _course(self, nodes: list[_Node], board: Board, most_moves: int | None) -> Course:
        course = Course(np.zeros(board.cells, np.int8))
        for node in nodes:
            for key in sorted(node.keys() & _SET_UP.keys(), key=_SET_UP.__getitem__):
                if course.moves:
                    raise InputError(f"{key} changes the board after move {len(course.moves)}.")
                for value in node[key]:
                    course.stones[self._area(_text(value), board)] = _SET_UP[key]
            for key in sorted(node.keys() & SEATS.keys()):
                if len(course.moves) == most_moves:
                    course.next_seat = SEATS[key]
                    return course
                course.moves += [(SEATS[key], _text(value)) for value in node[key]]
                course.next_seat = None
            if "PL" in node:
                course.next_seat = {**SEATS, "1": 0, "2": 1}.get(_text(node["PL"][0])[:1].upper())
        return course

    def _board(self, size: str | None) -> Board:
        if size is None:
            return self.usual_board
        width, _, height = size.partition(":")
        board = Board.parse(f"{width}x{height or width}")
        k = self.usual_board.k
        return Board(board.width, board.height, k and min(k, max(board.width, board.height)))

    def _area(self, text: str, board: Board) -> list[int]:
        """Read one point, or a rectangle such as `aa:cb`."""
        if not text:
            return []
        first, _, last = text.partition(":")
        top, left = divmod(self.cell(first, board), board.width)
        bottom, right = divmod(self.cell(last or first, board), board.width)
        return [y * board.width + x for y in range(top, bottom + 1) for x in range(left, right + 1)]


def is_pass(point: str, board: Board) -> bool:
    return point.lower() in ("", "pass") or (point == "tt" and max(board.width, board.height) < 20)


def recoded(data: bytes) -> bytes:
    """Turn SGF from the encoding that it names into UTF-8, unless an editor has done so.

    In some encodings, a character's second byte looks like a bracket or a backslash.
    """
    match = re.search(rb"(?<![A-Z])CA\s*\[\s*(?!(?i:utf))([\w-]{1,20})\s*\]", data)
    if not match or data.decode(errors="ignore").encode() == data:
        return data
    try:
        name = codecs.lookup(match[1].decode()).name
        return data.decode(_WIDER_ENCODINGS.get(name, name), errors="replace").encode()
    except (LookupError, UnicodeError):
        raise InputError(f"CA[{match[1].decode()}] is no encoding. Save it as UTF-8.") from None


def sgf_of(game: Game) -> Sgf | None:
    """Return the game's kind of SGF, if it has one. That cannot name another line length."""
    kinds = [form for form in game.file_formats if isinstance(form, Sgf)]
    return next((kind for kind in kinds if kind.usual_board.k == game.board.k), None)


def _game_numbers(text: str) -> list[str]:
    """Return the values of GM in a file, or what stands in for them."""
    if numbers := re.findall(r"(?<![A-Z])GM\s*\[\s*(\w+)", text):
        return numbers
    event = re.search(r"EV\[([a-z]+)", text)
    if "littlegolem" in text and event and event[1] != "null":
        return [str(_LITTLE_GOLEM.get(event[1]))]
    if re.search(r"(?<![A-Z])(KM|HA)\s*\[", text):
        return [str(GO)]
    if re.search(r";\s*[BW]\[(swap|[a-z]\d)", text) or "littlegolem" in text:
        return [str(HEX)]
    return []


def _game_info(nodes: list[_Node]) -> dict[str, str]:
    """Return each property's first value. Some servers write the result after the last move."""
    info = {key: values for node in reversed(nodes) for key, values in node.items()}
    programs = {"AP": " ".join(map(_text, info.get("AP", [])))}  # a file may name several
    return {key: _text(values[0]) for key, values in info.items()} | programs


def _result(text: str) -> tuple[int | None, str]:
    """Read RE: the result for Black, and what it was won by."""
    if win := _WIN.fullmatch(text):
        return 1 if win[1] else -1, win[2] or ""
    return (0, "0") if _DRAW.fullmatch(text) else (None, "")


def _text(value: bytes) -> str:
    return sgf_grammar.simpletext_value(value).decode().strip()


_RESULTS = {1: "B+", 0: "0", -1: "W+"}


def game_tree(
    game: Game,
    moves: Sequence[int],
    names: Sequence[str],
    result: int | None,
    margin: str = "",
    set_up: Array | None = None,
) -> str:
    """Return one game as a line. `margin` is what it was won by: points, or R for resignation."""
    kind = sgf_of(game)
    board = game.board
    assert kind
    size = board.width if board.width == board.height else f"{board.width}:{board.height}"
    black, white = map(_escape, names)
    root = f"FF[4]GM[{kind.number}]SZ[{size}]CA[UTF-8]PB[{black}]PW[{white}]"
    root += kind.rule_properties(game)
    if result is not None:
        root += f"RE[{_RESULTS[result]}{_escape(margin) if result else ''}]"
    first = 0
    if set_up is not None:
        first = game.to_move(set_up)
        for stone, key in ((1, "AB"), (2, "AW")):
            cells = np.flatnonzero(game.stones(set_up) == stone).tolist()
            root += key * bool(cells) + "".join(f"[{kind.point(cell, board)}]" for cell in cells)
        root += f"PL[{'BW'[first]}]"
    points = [kind.point(move, board) for move in moves]
    nodes = [f";{'BW'[ply % 2]}[{point}]" for ply, point in enumerate(points, first)]
    return f"(;{root}{''.join(nodes)})\n"


def _escape(text: str) -> str:
    readable = text.encode(errors="replace").decode()  # a path may hold bytes that are no UTF-8
    return re.sub(r"([\\\]])", r"\\\1", readable)


def record_suffix(game: Game) -> str | None:
    """Name the form in which a game's players keep their records, if azero writes it."""
    if isinstance(game, OwnNotation):
        return game.record_suffix
    return "sgf" if sgf_of(game) else None
