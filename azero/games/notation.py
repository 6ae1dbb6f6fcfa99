"""Read and write moves and positions, and draw boards as text."""

from collections.abc import Iterable, Mapping

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.games.positions import Positions

START = "-"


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

    def read_move(self, state: Array, name: str) -> int:
        """Return the legal action called `name`, or explain why there is none."""
        survey = self.game.survey(state[None])
        if not survey.open[0]:
            raise InputError("the game is already over")
        for action in self._actions.get(name.lower(), ()):
            if survey.moves[0, action]:
                return action
        legal = [self.names[action] for action in np.flatnonzero(survey.moves[0])]
        reason = (
            "it is not legal there" if self.knows(name) else f"{self.game.board} has no such move"
        )
        more = " ..." if len(legal) > 9 else ""
        raise InputError(f"{reason} (legal: {' '.join(legal[:9])}{more})")

    def read(self, text: str) -> Positions:
        """Play out a written position. Return it as a batch of one."""
        state, actions = self.game.start(), []
        names = [] if text.strip() == START else self.game.split_moves(text)
        for number, name in enumerate(names, 1):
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
