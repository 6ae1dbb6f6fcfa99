"""Read and write moves and positions, and draw boards as text."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.games.positions import Positions

START = "-"
_CELL = re.compile(r"pass|[a-z]\d+", re.IGNORECASE)


class Notation:
    """The written form of one game on one board."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.names = [game.move_name(action) for action in range(game.actions)]
        self._actions: dict[str, list[int]] = {}
        for action, name in enumerate(self.names):
            self._actions.setdefault(name.lower(), []).append(action)

    def write(self, actions: Iterable[int]) -> str:
        """Spell a sequence of moves."""
        return " ".join(self.names[action] for action in actions) or START

    def knows(self, name: str) -> bool:
        """Tell whether `name` is a move on this board at all."""
        return name.lower() in self._actions

    def resembles(self, name: str) -> bool:
        """Tell whether `name` is built like a move's, as `z9` is like `a1`."""
        return _shape(name) in self._shapes

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(_shape, self.names))

    def split(self, text: str) -> list[str]:
        """Return the names of a position's moves. Cells may be joined, as in `h8g8i8`."""
        if text.strip() == START:
            return []
        names: list[str] = []
        for word in self.game.split_moves(text):
            cells = [] if self.knows(word) else _CELL.findall(word)
            joined = cells and "".join(cells) == word and self.resembles(cells[0])
            names += cells if joined else [word]
        return names

    def find(self, legal: Array, name: str) -> int | None:
        """Return the action called `name` among those of the mask `legal`, if there is one."""
        for action in self._actions.get(name.lower(), ()):
            if legal[action]:
                return action
        return None

    def objection(self, legal: Array, name: str) -> str:
        """Explain why `name` is not among the `legal` moves."""
        if not legal.any():
            return "the game is already over"
        names = [self.names[action] for action in np.flatnonzero(legal)]
        reason = (
            "it is not legal there" if self.knows(name) else f"{self.game.board} has no such move"
        )
        more = " ..." if len(names) > 9 else ""
        return f"{reason} (legal: {' '.join(names[:9])}{more})"

    def read_move(self, state: Array, name: str) -> int:
        """Return the legal action called `name`, or explain why there is none."""
        legal = self.game.survey(state[None]).moves[0]
        action = self.find(legal, name)
        if action is None:
            raise InputError(self.objection(legal, name))
        return action

    def read(self, text: str) -> Positions:
        """Play out a position that names all its moves. Return it as a batch of one."""
        state, actions = self.game.start(), []
        for number, name in enumerate(self.split(text), 1):
            try:
                actions.append(self.read_move(state, name))
            except InputError as error:
                raise InputError(f"move {number}, '{clip(name, 20)}': {error}.") from None
            state = self.game.step(state, actions[-1])
        return Positions(state[None], np.array([actions], np.int16))

    def marks(self, state: Array) -> list[str]:
        """Return each cell as "." if empty, "X" for the first player and "O" for the second."""
        stones = self.game.stones(state).ravel().tolist()
        return ["." if stone == 0 else "X" if stone == 1 else "O" for stone in stones]

    def draw(self, state: Array, notes: Mapping[int, str] | None = None) -> str:
        """Draw the board. `notes` go on empty cells, by index."""
        notes = notes or {}
        columns, rows = self.game.labels()
        marks = [notes.get(i, m) if m == "." else m for i, m in enumerate(self.marks(state))]
        width = max(map(len, marks + columns)) + 1
        grid = [marks[row * len(columns) : (row + 1) * len(columns)] for row in range(len(rows))]
        return "\n".join(
            f"{label:>2} " + "".join(mark.rjust(width) for mark in row)
            for label, row in [*zip(rows, grid, strict=True), ("", columns)]
        )


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub("[a-z]", "a", name.lower()))
