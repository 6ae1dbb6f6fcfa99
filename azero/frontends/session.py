"""One game in progress, as the terminal and the page both see it."""

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.games.notation import START, Notation
from azero.games.playouts import MAX_PLIES
from azero.games.positions import Positions


class Session:
    """The moves so far, and every state that they passed through."""

    def __init__(self, notation: Notation, position: str = START) -> None:
        self.notation, self.game = notation, notation.game
        self.states = [self.game.start()]
        self.actions: list[int] = []
        for action in notation.read(position).moves(0):
            self.play(action)

    @property
    def state(self) -> Array:
        """The present state."""
        return self.states[-1]

    @property
    def positions(self) -> Positions:
        """The present position, as a batch of one."""
        return Positions(self.state[None], np.array([self.actions], np.int16))

    @property
    def mover(self) -> int:
        """0 if the first player moves, 1 if the second does."""
        return int(self.game.to_move(self.state))

    @property
    def movers(self) -> list[int]:
        """Who made each move. Turns need not alternate."""
        return [int(self.game.to_move(state)) for state in self.states[:-1]]

    @property
    def result(self) -> int | None:
        """1, 0 or -1 for the first player, or None while the game is open."""
        result = self.game.result(self.state)
        return None if result is None else int(result)

    @property
    def legal(self) -> list[int]:
        """The actions on offer. None in a finished game."""
        return np.flatnonzero(self.game.survey(self.state[None]).moves[0]).tolist()

    def play(self, action: int) -> None:
        """Make a legal move."""
        if len(self.actions) >= MAX_PLIES:
            raise AzeroError(f"a game of {self.game.name} did not end within {MAX_PLIES} moves.")
        self.states.append(self.game.step(self.state, action))
        self.actions.append(action)

    def take_back(self, side: int) -> list[int]:
        """Undo the last move of `side` and all that followed. Return the moves undone."""
        own = [ply for ply, mover in enumerate(self.movers) if mover == side]
        if not own:
            return []
        undone = self.actions[own[-1] :]
        del self.actions[own[-1] :], self.states[own[-1] + 1 :]
        return undone
