"""The engine's game. GTP lets either colour move at any time, also after the end."""

import numpy as np

from azero.base.arrays import Array
from azero.frontends.common.counting import agreed_count
from azero.games.game import Game
from azero.games.go.rules import Go
from azero.games.notation import Notation


class RefusalError(Exception):
    """A command fails. GTP fixes the words for most failures."""


def spell(notation: Notation, actions: list[int]) -> str:
    """Write moves as GTP does."""
    special = {"pass": "pass", **notation.game.gtp_names}
    return " ".join(special.get(name, name.upper()) for name in notation.names_of(actions))


class Position:
    """Any game. A colour that moves out of turn needs a pass before it."""

    def __init__(self, game: Game) -> None:
        self.game, self.notation = game, Notation(game)
        self.states = [game.start()]
        self.moves: list[tuple[int, int]] = []
        """Each seat and action."""
        self.handicap = 0
        """So many moves at the start cannot be undone."""

    def action(self, name: str) -> int:
        """Read a move of this board, legal or not."""
        any_move = np.ones(self.game.actions, np.bool_)
        action = self.notation.find(self.states[-1], any_move, self.notation.from_gtp(name))
        if action is None:
            raise RefusalError("illegal move")
        return action

    def turn_of(self, seat: int) -> Array | None:
        """Return the open state in which `seat` moves next, if there can be one."""
        game, state = self.game, self.states[-1]
        if game.result(state) is None and game.to_move(state) != seat:
            passing = self.notation.find(state, game.legal(state), "pass")
            state = state if passing is None else game.step(state, passing)
        return state if game.result(state) is None and game.to_move(state) == seat else None

    def allows(self, state: Array, action: int) -> bool:
        """Tell whether the client may play a move."""
        return bool(self.game.legal(state)[action])

    def play(self, seat: int, action: int) -> None:
        """Make a move, or refuse it."""
        state = self.turn_of(seat)
        if state is None or not self.allows(state, action):
            raise RefusalError("illegal move")
        self.states.append(self.game.step(state, action))
        self.moves.append((seat, action))

    def undo(self) -> None:
        """Take the last move back."""
        if len(self.moves) <= self.handicap:
            raise RefusalError("cannot undo")
        del self.states[-1], self.moves[-1]

    def moves_before_passing(self, state: Array) -> Array:
        """Return the actions that the engine must choose from, rather than pass."""
        return np.empty(0, np.int64)


class GoPosition(Position):
    """Go, which goes on after two passes, under clients whose ko rule may be laxer."""

    game: Go

    def turn_of(self, seat: int) -> Array:
        game, state = self.game, self.states[-1]
        if game.result(state) is None:
            return state if game.to_move(state) == seat else game.resumed(state, seat)
        if self.moves[-1][1] == game.pass_action:
            return game.step(game.resumed(state, 1 - seat), game.pass_action)
        return game.resumed(state, seat)

    def allows(self, state: Array, action: int) -> bool:
        """Refuse to retake a ko at once, but allow longer cycles."""
        game = self.game
        if game.legal(state)[action]:
            return True
        if not game.legal(game.set_up(game.stones(state), game.to_move(state)))[action]:
            return False
        after = game.stones(game.step(state, action))
        return not np.array_equal(after, game.stones(self.states[-2]))

    def moves_before_passing(self, state: Array) -> Array:
        """Where only the opponent's dead stones keep it from winning, fill their liberties."""
        game, seat = self.game, self.game.to_move(state)
        count, sign = agreed_count(game, state), 1 - 2 * seat
        if np.sign(sign * count.score) <= np.sign(sign * count.strict_score):
            return np.empty(0, np.int64)
        dead = np.isin(np.arange(game.board.cells), count.dead)
        prey = dead & (game.stones(state).ravel() == 2 - seat)
        return np.flatnonzero(game.beside(prey) & game.legal(state)[:-1])
