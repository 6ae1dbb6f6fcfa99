"""What learners and people see of a game: its observations, its rewards and its picture."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.rules import require_duel


class Rewards(NamedTuple):
    """The reward at the end of a game. Every step before it gives 0."""

    win: float = 1.0
    draw: float = 0.0
    loss: float = -1.0

    def of(self, outcome: int) -> float:
        """Return the reward for a player's own outcome: 1, 0 or -1."""
        return float((self.draw, self.win, self.loss)[outcome])


RENDER_MODES = ["ansi", "human", "rgb_array"]
_CELL = 40
_COLOURS = {".": (245, 245, 245), "X": (0, 114, 178), "O": (213, 94, 0)}


class View:
    """Observations and pictures of one game."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode must be None or one of {', '.join(RENDER_MODES)}.")
        require_duel(game, "an environment", "Use another game.")
        self.game, self.mode, self._notation = game, render_mode, Notation(game)

    def space(self) -> spaces.Box:
        """Return the space of `planes`. The Game contract does not bound an encoding."""
        return spaces.Box(-np.inf, np.inf, self.planes(self.game.start()).shape, np.float32)

    def planes(self, state: Array) -> Array:
        """Return the game's own encoding, as the player to move sees it."""
        return np.ascontiguousarray(self.game.encode(state), np.float32)

    def legal(self, state: Array) -> Array:
        """Return bool[actions]. No move is legal in a finished game."""
        return self.game.survey(state[None]).moves[0]

    def render(self, state: Array) -> str | Array | None:
        """Return text or a picture, or print the text, as the render mode says."""
        if self.mode == "rgb_array":
            return self._picture(state)
        if self.mode == "human":
            print(self._notation.draw(state))
        return self._notation.draw(state) if self.mode == "ansi" else None

    def _picture(self, state: Array) -> Array:
        board, offset = self.game.board, np.arange(_CELL) - (_CELL - 1) / 2
        disc = np.hypot(offset[:, None], offset) < 0.4 * _CELL
        tiles = np.full((board.cells, _CELL, _CELL, 3), _COLOURS["."], np.uint8)
        tiles[:, disc] = np.array([_COLOURS[mark] for mark in self._notation.marks(state)])[:, None]
        tiles[:, [0, -1]] = tiles[:, :, [0, -1]] = 200
        grid = tiles.reshape(board.height, board.width, _CELL, _CELL, 3).swapaxes(1, 2)
        return grid.reshape(board.height * _CELL, board.width * _CELL, 3)
