"""Read and write moves and positions, and draw boards as text."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.abilities import OwnNotation, tolerates_move
from azero.games.game import Game
from azero.games.positions import Positions

START = "-"
MARKS = "XOVW"
"""The seats, as text shows them."""
_CELL = re.compile(r"pass|[a-z]\d+", re.IGNORECASE)


class Notation:
    """The written form of one game on one board."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.fixed = type(game).move_name_in is Game.move_name_in
        """Whether a move has the same name in every position."""
        self.names = [game.move_name(action) for action in range(game.actions * self.fixed)]
        """By action, if they are `fixed`."""
        self._actions: dict[str, list[int]] = {}
        for action, name in enumerate(self.names):
            self._actions.setdefault(name.lower(), []).append(action)

    def name(self, state: Array, action: int) -> str:
        return self.names[action] if self.fixed else self.game.move_name_in(state, int(action))

    def names_of(self, actions: Iterable[int], start: Array | None = None) -> list[str]:
        """Name a sequence of moves, from the game's start or from another."""
        if self.fixed:
            return [self.names[action] for action in actions]
        state = self.game.start() if start is None else start
        names = []
        for action in actions:
            names.append(self.name(state, action))
            state = self.game.step(state, int(action))
        return names

    def write(self, actions: Iterable[int], start: Array | None = None) -> str:
        return " ".join(self.names_of(actions, start)) or START

    def legal_moves(self, state: Array) -> dict[str, int]:
        actions = np.flatnonzero(self.game.survey(state[None]).moves[0]).tolist()
        return {self.name(state, action): action for action in actions}

    def odds(self, state: Array) -> dict[str, float]:
        """Return each outcome's probability by name, in a state where the dice decide."""
        odds = self.game.odds_batch(state[None])[0]
        return {name: float(odds[action]) for name, action in self.legal_moves(state).items()}

    def knows(self, name: str) -> bool:
        """Tell whether `name` is a move on this board at all, as far as names are `fixed`."""
        return name.lower() in self._actions

    def resembles(self, name: str) -> bool:
        """Tell whether `name` is built like a move's, as `z9` is like `a1`."""
        return not self.fixed or _shape(name) in self._shapes

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(_shape, self.names))

    def split(self, text: str) -> list[str]:
        """Return the names of a position's moves. Cells may be joined, as in `h8g8i8`."""
        if text.strip() == START:
            return []
        names: list[str] = []
        for word in self.game.split_moves(text):
            cells = [] if self.knows(word) or not self.fixed else _CELL.findall(word)
            joined = cells and "".join(cells) == word and self.resembles(cells[0])
            names += cells if joined else [word]
        return names

    def find(self, state: Array, legal: Array, name: str) -> int | None:
        """Return the action called `name` among those of the mask `legal`, if there is one."""
        if not self.fixed:
            return self._find_in(state, np.flatnonzero(legal).tolist(), "_".join(name.split()))
        for action in self._actions.get(name.lower(), ()):
            if legal[action]:
                return action
        return None

    def find_tolerated(self, state: Array, legal: Array, name: str) -> int | None:
        """Like `find`, for a move that was made elsewhere, perhaps under laxer rules."""
        if isinstance(self.game, OwnNotation) and not legal.any():
            legal = self.game.legal(self.game.played_on(state))
        action = self.find(state, legal, name)
        if action is not None or not legal.any():
            return action
        named = self._actions.get(name.lower(), ())
        tolerated = (other for other in named if tolerates_move(self.game, state, other))
        return next(tolerated, None)

    def _find_in(self, state: Array, actions: list[int], name: str) -> int | None:
        """Capitals count only where they tell two moves apart, as in `Bxc3` and `bxc3`."""
        if isinstance(self.game, OwnNotation):
            meant = self.game.moves_called(state, name, actions)
            return meant[0] if len(meant) == 1 else None
        spellings = {}
        for action in actions:
            if (spelling := self.name(state, action)) == name:
                return action
            spellings[action] = [spelling, *self.game.other_move_names(state, action)]
        for spell in (str, str.lower):
            matching = [a for a, names in spellings.items() if spell(name) in map(spell, names)]
            if len(matching) == 1:
                return matching[0]
        return None

    def objection(self, state: Array, legal: Array, name: str) -> str:
        """Explain why `name` is not among the `legal` moves."""
        if not legal.any():
            return "the game is already over"
        named = self._actions.get(name.lower(), [])
        if len(named) == 1 and (why := self.game.why_illegal(state, named[0])):
            return why
        if isinstance(self.game, OwnNotation):
            meant = self.game.moves_called(state, name, np.flatnonzero(legal).tolist())
            if meant:
                return f"it may be {' or '.join(self.name(state, action) for action in meant)}"
        known = self.knows(name) or not self.fixed
        reason = "it is not legal there" if known else f"{self.game.board} has no such move"
        return f"{reason} (legal: {self.some_of(state, legal)})"

    def some_of(self, state: Array, legal: Array) -> str:
        """List the first few of the `legal` moves."""
        actions = np.flatnonzero(legal).tolist()
        listed = " ".join(self.name(state, action) for action in actions[:9])
        return f"{listed} ..." if len(actions) > 9 else listed

    def read_move(self, state: Array, name: str) -> int:
        """Return the legal action called `name`, or explain why there is none."""
        legal = self.game.survey(state[None]).moves[0]
        action = self.find(state, legal, name)
        if action is None:
            raise InputError(self.objection(state, legal, name))
        return action

    def read(self, text: str) -> Positions:
        """Play out a position that names all its moves. Return it as a batch of one."""
        state = self.game.start()
        actions = []
        for number, name in enumerate(self.split(text), 1):
            try:
                actions.append(self.read_move(state, name))
            except InputError as error:
                raise InputError(f"move {number}, '{clip(name, 20)}': {error}.") from None
            state = self.game.step(state, actions[-1])
        return Positions(state[None], np.array([actions], np.int16))

    def side(self, seat: int) -> str:
        """Name a seat in text."""
        return (self.game.side_names or MARKS)[seat]

    def marks(self, state: Array) -> list[str]:
        """Return each cell as "." if it is empty, and else as the mark of its owner's seat."""
        marks = "." + MARKS[: max(2, self.game.seats)]
        stones = self.game.stones(state).ravel().tolist()
        return [marks[stone] if 0 <= stone < len(marks) else marks[-1] for stone in stones]

    def draw(
        self, state: Array, notes: Mapping[int, str] | None = None, flipped: bool = False
    ) -> str:
        """Draw the board, or with `flipped` its other side. `notes` go on empty cells, by index."""
        if (text := self.game.as_text(state)) is not None:
            return text
        notes = notes or {}
        marks = self.marks(state)
        if (symbols := self.game.piece_symbols(state)) is not None:
            pairs = zip(symbols.ravel(), marks, strict=True)
            marks = [str(symbol) or mark for symbol, mark in pairs]
        columns, rows = self.game.labels()
        marks = [notes.get(cell, mark) if mark == "." else mark for cell, mark in enumerate(marks)]
        if flipped:
            marks, columns, rows = marks[::-1], columns[::-1], rows[::-1]
        width = max(map(len, marks + columns)) + 1
        shift = 0
        if self.game.look == "hexagons":  # each row lies half a cell further right
            width += width % 2
            shift = width // 2
        grid = [marks[row * len(columns) : (row + 1) * len(columns)] for row in range(len(rows))]
        lines = enumerate([*zip(rows, grid, strict=True), ("", columns)])
        return "\n".join(
            f"{' ' * shift * index}{label:>2} " + "".join(mark.rjust(width) for mark in row)
            for index, (label, row) in lines
        )


def moves_pieces(game: Game) -> bool:
    """Tell whether a first move goes from one cell to another, so that each seat has its side."""
    start = game.start()
    if game.action_planes == 1 or game.as_text(start) is not None or game.by_chance(start[None])[0]:
        return False
    ends = (game.move_cells(start, a) for a in np.flatnonzero(game.legal(start)).tolist())
    return any(cells and cells[0] != cells[1] for cells in ends)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub("[a-z]", "a", name.lower()))
