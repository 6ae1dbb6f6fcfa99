"""The engine's game. GTP lets either colour move at any time, also after the end."""

import numpy as np

from azero.agents.gtp import GTP_NAMES, from_gtp
from azero.base.arrays import Array
from azero.games.abilities import tolerates_move
from azero.games.game import Game
from azero.games.go.rules import Go
from azero.games.notation import Notation


class RefusalError(Exception):
    """A command fails. GTP fixes the words for most failures."""


def spell(notation: Notation, actions: list[int]) -> str:
    special = {"pass": "pass"} | GTP_NAMES
    return " ".join(special.get(name, name.upper()) for name in notation.names_of(actions))


class Position:
    """Any game. Before a move out of turn comes a pass, if the rules allow one."""

    def __init__(self, game: Game, start: Array | None = None) -> None:
        self.game = game
        self.notation = Notation(game)
        self.states = [game.start() if start is None else start]
        self.passed = [False]
        """For each state, whether a pass led to it."""

    @property
    def state(self) -> Array:
        return self.states[-1]

    def action(self, name: str) -> int:
        """Read a move of this board, legal or not."""
        any_move = np.ones(self.game.actions, np.bool_)
        action = self.notation.find(self.state, any_move, from_gtp(name))
        if action is None:
            raise RefusalError("illegal move")
        return action

    def turn_of(self, seat: int) -> Array | None:
        """Return the open state in which `seat` moves next, or None if the game is over."""
        game, state = self.game, self.state
        if game.result(state) is not None:
            return None
        if game.to_move(state) == seat:
            return state
        passing = self.notation.find(state, game.legal(state), "pass")
        state = (
            game.set_up(game.stones(state), seat) if passing is None else game.step(state, passing)
        )
        if game.result(state) is None and game.to_move(state) != seat:
            raise RefusalError("not this colour's turn")
        return state if game.result(state) is None else None

    def may_skip_pass(self, seat: int) -> bool:
        """Tell whether a pass changes nothing, as its colour is not on turn."""
        return self.game.result(self.state) is not None or self.game.to_move(self.state) != seat

    def play(self, seat: int, action: int) -> None:
        state = self.turn_of(seat)
        if state is None:
            raise RefusalError("illegal move")
        if not (self.game.legal(state)[action] or tolerates_move(self.game, state, action)):
            raise RefusalError("illegal move")
        self.states.append(self.game.step(state, action))
        self.passed.append(self.notation.names[action] == "pass")

    def undo(self) -> None:
        """Take the last move back."""
        if len(self.states) == 1:
            raise RefusalError("cannot undo")
        del self.states[-1], self.passed[-1]


class GoPosition(Position):
    """Go, which goes on after two passes."""

    game: Go

    def turn_of(self, seat: int) -> Array:
        game, state = self.game, self.state
        if game.result(state) is None:
            return state if game.to_move(state) == seat else game.resumed(state, seat)
        if self.passed[-1]:
            return game.step(game.resumed(state, 1 - seat), game.pass_action)
        return game.resumed(state, seat)

    def may_skip_pass(self, seat: int) -> bool:
        return False

    def set_komi(self, komi: float) -> None:
        """Change the komi, for the moves so far too."""
        self.game = self.game.with_rule_settings({**self.game.rule_settings(), "komi": komi})
        self.states = [self.game.with_own_komi(state) for state in self.states]

    def set_handicap(self, points: list[int]) -> None:
        """Start from Black's stones on `points`. White moves, and gets a point for each."""
        if len(self.states) > 1 or self.game.stones(self.state).any():
            raise RefusalError("board not empty")
        settings = self.game.rule_settings() | {"handicap": len(points)}
        self.game = self.game.with_rule_settings(settings)
        stones = np.isin(np.arange(self.game.board.cells), points)
        self.states = [self.game.set_up(stones, 1)]


def position_on(game: Game, start: Array | None = None) -> Position:
    return GoPosition(game, start) if isinstance(game, Go) else Position(game, start)
