"""States together with the moves that led to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game

RESIGN = -2
"""In place of an action: the mover gave up. It is no move, and it ends a history."""


@dataclass(frozen=True)
class Positions:
    """A batch of B positions."""

    states: Array
    """[B, state length]."""
    history: Array
    """int16[B, T]: the actions from the start, in order. Entries of -1 are padding."""

    @classmethod
    def start(cls, game: Game) -> "Positions":
        """Return the start, as a batch of one."""
        return cls(game.start_batch(1), np.empty((1, 0), np.int16))

    @classmethod
    def join(cls, parts: Sequence["Positions"]) -> "Positions":
        """Return several batches as one."""
        states = np.concatenate([part.states for part in parts])
        history = np.full((len(states), max(p.history.shape[1] for p in parts)), -1, np.int16)
        row = 0
        for part in parts:
            history[row : row + len(part), : part.history.shape[1]] = part.history
            row += len(part)
        return cls(states, history)

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array | slice) -> "Positions":
        return Positions(self.states[rows], self.history[rows])

    @property
    def plies(self) -> Array:
        """The number of moves that led to each position."""
        return (self.history >= 0).sum(axis=1)

    @property
    def resigned(self) -> Array:
        """bool[B]: where the player to move has given up."""
        return (self.history == RESIGN).any(axis=1)

    def moves(self, row: int) -> list[int]:
        """Return the actions that led to one position."""
        return self.history[row, self.history[row] >= 0].tolist()

    def after(self, game: Game, actions: Array) -> "Positions":
        """Return each position after its action."""
        history = np.column_stack([self.history, actions.astype(np.int16)])
        return Positions(game.step_batch(self.states, actions), history)

    def children(self, game: Game, moves: Array) -> "Positions":
        """Return the position after every move in the mask `moves`, bool[B, actions]."""
        rows, actions = np.nonzero(moves)
        return self[rows].after(game, actions)

    def unseen(self, seen: set[bytes]) -> "Positions":
        """Return one position for each state that is not in `seen`, and add those to it."""
        fresh = np.zeros(len(self), np.bool_)
        for row, state in enumerate(self.states):
            fresh[row] = (key := state.tobytes()) not in seen
            seen.add(key)
        return self[fresh]
