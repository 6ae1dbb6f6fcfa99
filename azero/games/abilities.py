"""What only some games can do. Such a game derives from a class here, beside Game.

General code asks for the ability, and never for a game.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.minimax import Solver

G = TypeVar("G", bound=Game)
Evaluate = Callable[[Array], tuple[Array, Array]]


class OwnSolver(ABC):
    """A game with a quicker minimax than the general one."""

    prunes_well = False
    """Whether two plies cost it about three steps for each move, and not one for each reply."""

    @abstractmethod
    def solver(self, depth: int) -> Solver:
        """Return a solver that gives the scores of the general one."""


class Variants(ABC):
    """A game whose states carry its `rule_settings`, so that each record can have its own."""

    @abstractmethod
    def with_rule_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return the game with a record's settings."""

    @abstractmethod
    def rules_at(self, state: Array, actions: Sequence[int]) -> Self:
        """Return the game with the settings that a state, and the actions of its game, imply."""

    def adapt_evaluator(self, evaluate: Evaluate, learned_with: Mapping[str, Any]) -> Evaluate:
        """Return a network's evaluator, mended for rules other than those it was `learned_with`."""
        return evaluate

    def tolerates_move(self, state: Array, action: int) -> bool:
        """Tell whether to accept an illegal move from a record or a program with laxer rules."""
        return False


def variant(game: G, settings: Mapping[str, Any]) -> G:
    """Return any game with a record's settings, if it has variants."""
    return game.with_rule_settings(settings) if isinstance(game, Variants) else game


def variant_at(game: G, state: Array, actions: Sequence[int]) -> G:
    return game.rules_at(state, actions) if isinstance(game, Variants) else game


def tolerates_move(game: Game, state: Array, action: int) -> bool:
    """Tell whether any game accepts an illegal move that was made elsewhere."""
    return isinstance(game, Variants) and game.tolerates_move(state, action)


class OwnNotation(ABC):
    """A game whose players write moves in several ways, and have forms for positions and games."""

    @abstractmethod
    def moves_called(self, state: Array, name: str, actions: Sequence[int]) -> list[int]:
        """Return those of some legal actions that a name may mean."""

    @abstractmethod
    def read_set_up(self, text: str) -> tuple[Array | None, str]:
        """Return the state that a text starts with, if it does, and the moves after that."""

    @abstractmethod
    def write_set_up(self, state: Array) -> str:
        """Spell a state so that `read_set_up` reads it back."""

    @abstractmethod
    def played_on(self, state: Array) -> Array:
        """Return a state as an open one, if it is a draw past which people may play."""

    @property
    @abstractmethod
    def record_suffix(self) -> str | None:
        """How a file of its games ends, if this board has such a form."""

    @abstractmethod
    def write_record(
        self, start: Array, actions: Sequence[int], names: Sequence[str], result: int | None
    ) -> str:
        """Return a game in that form."""


class Environment(ABC):
    """A game that steps live objects. Those hold more than a player may know, such as a seed."""

    @property
    @abstractmethod
    def repeats(self) -> bool:
        """Whether a start and its moves always give the same states, in any process."""

    @property
    @abstractmethod
    def is_random(self) -> bool:
        """Whether chance has a clear part in where its steps lead."""

    @property
    @abstractmethod
    def has_random_rewards(self) -> bool:
        """Whether chance has a clear part in what its steps give."""

    @abstractmethod
    def outcomes(self, states: Array, actions: Array, draw: int) -> Array:
        """Return states of the simulator that the actions may lead to. Each `draw` rolls anew."""

    @abstractmethod
    def simulator(self) -> Game:
        """Return the game that a player may look ahead in, or refuse if there is none."""

    @abstractmethod
    def is_cut_off(self, states: Array) -> Array:
        """Return bool[B]: where a finished game was only stopped, and had more to give."""


def simulator_of(game: Game) -> Game:
    """Return what a player may step in order to look ahead. Mostly that is the game itself."""
    return game.simulator() if isinstance(game, Environment) else game


def is_cut_off(game: Game, states: Array) -> Array:
    if isinstance(game, Environment):
        return game.is_cut_off(states)
    return np.zeros(len(states), np.bool_)


def repeats(game: Game) -> bool:
    return not isinstance(game, Environment) or game.repeats


class Referee(Protocol):
    """Judges a board from its stones alone."""

    def dead(self, stones: Array) -> Array:
        """Return bool[cells]: the dead stones."""

    def territory(self, stones: Array) -> Array:
        """Return each cell's owner, once the dead stones are off."""


class TerritoryGame(Game):
    """A game that ends by passing, where people leave dead stones on the board."""

    pass_action: int
    referee_network: ClassVar[str]
    """The shipped network that helps to tell dead stones from living ones."""

    @abstractmethod
    def referee(self, foresee: Callable[[Array], Array]) -> Referee:
        """Return a referee. `foresee` maps states to the ownership that a network expects."""

    @abstractmethod
    def area(self, stones: Array) -> Array:
        """Return each cell's owner if all `stones` live."""

    @abstractmethod
    def chains(self, stones: Array) -> list[Array]:
        """Return the cells of each chain among a board's `stones`."""

    @abstractmethod
    def liberties(self, state: Array) -> Array:
        """Return the liberties of each stone's chain, and 0 on empty cells."""

    @abstractmethod
    def beside(self, marked: Array) -> Array:
        """Return bool[cells]: the neighbours of the `marked` cells."""

    @abstractmethod
    def star_points(self) -> list[int]:
        """Return the cells that the board marks with a dot."""
