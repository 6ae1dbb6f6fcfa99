"""The rules of a game: all that search and training need in order to play it."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.listing import Listing, list_moves

MAX_PLIES = 5000
MAX_SEATS = 4
MAX_ACTIONS = 32_767
"""Histories hold actions as int16."""
FAR_BEYOND = 2
"""A return may be at most so many times a `return_scale` that the game has set."""
RESULTS_PROMISE = "result() must return None, or 1, 0 or -1 for the first player"


class Survey(NamedTuple):
    """What the rules say about B states."""

    player: Array
    """int8[B]: whose turn it is: 0 for the first player, 1 for the second, and so on."""
    moves: Array
    """bool[B, actions]: the moves on offer. None in a finished game."""
    result: Array
    """float32[B]: 1, 0 or -1 for the first player, and NaN while it is not known."""

    @property
    def open(self) -> Array:
        """bool[B]: where the result is not known."""
        return np.isnan(self.result)

    @property
    def sign(self) -> Array:
        """float32[B]: of two players, turns the first one's value into the mover's, and back."""
        return 1 - 2 * self.player.astype(np.float32)

    def listed(self) -> Listing:
        """Return the same, with the moves as lists."""
        return Listing(self.player, list_moves(self.moves), self.result)


class GameRules(ABC):
    """The rules of a game in turns, without hidden information.

    A state is a one-dimensional array of integers or floats, of fixed length. By convention it
    starts with the cells in reading order: 0 if empty, 1 for the first player, 2 for the second. An
    action is an index into `action_planes` planes of cells, followed by `extra_actions` more, such
    as a pass.

    Write the six abstract methods for one state. The batch versions loop over them, and a game
    may override those for speed.
    """

    action_planes = 1
    extra_actions = 0
    seats = 2
    """The players. Only a game that `has_returns` may have one, three or four."""
    has_chance = False
    """Whether dice decide some steps. `odds` then says which."""
    has_returns = False
    """Whether it is played for points, as a ScoredGame is, and not just won or lost."""
    has_random_start = False
    """Whether it derives from RandomStart."""
    return_scale = 1.0
    """The unit of values. Leave it at 1, or set it to about the most that a seat can get."""
    discount_factor = 1.0
    """In a game for points: what a reward is worth one move earlier. Rolls take no time."""
    drawn_after = MAX_PLIES
    """A game that lasts so many steps is stopped, as a draw or with the returns so far."""

    def __init__(self, board: Board) -> None:
        self.board = board

    @abstractmethod
    def start(self) -> Array:
        """Return the state before the first move."""

    @abstractmethod
    def to_move(self, state: Array) -> int:
        """Return whose turn it is, from 0, also where the dice decide. Turns need not alternate."""

    @abstractmethod
    def legal(self, state: Array) -> Array:
        """Return bool[actions] for an unfinished state, with at least one True."""

    @abstractmethod
    def step(self, state: Array, action: int) -> Array:
        """Return the state after a legal action, and leave `state` as it was."""

    @abstractmethod
    def result(self, state: Array) -> int | None:
        """Return 1 if the first player has won, -1 if the second has, 0 for a draw, else None."""

    @abstractmethod
    def encode(self, state: Array) -> Array:
        """Return the network's input: [planes, height, width], or any shape without action planes.

        An action must belong to the cell at which these planes show it. So if they turn the
        board for the second player, that player's actions turn with it.
        """

    def odds(self, state: Array) -> Array | None:
        """Return each action's probability if the dice decide this step, and else None."""
        return None

    @property
    def is_duel(self) -> bool:
        """Whether two players win, draw or lose by their moves alone, so that proofs hold."""
        return not (self.has_chance or self.has_returns or self.has_random_start)

    @property
    def other_values(self) -> int:
        """The seats whose values do not follow from the mover's, and so must be foreseen too."""
        return self.seats - 1 if self.has_returns else 0

    @property
    def name(self) -> str:
        """What messages and files call this game."""
        return type(self).__name__

    def rule_settings(self) -> dict[str, Any]:
        """Return the keys of `game` that its results depend on, for records and for engines."""
        return {}

    @property
    def actions(self) -> int:
        """The number of actions."""
        return self.action_planes * self.board.cells + self.extra_actions

    # Batches of B states, as arrays [B, state length].

    def start_batch(self, count: int) -> Array:
        """Return `count` copies of the start."""
        return np.tile(self.start(), (count, 1))

    def step_batch(self, states: Array, actions: Array) -> Array:
        """Return each state after its action."""
        after = np.empty_like(states)
        for row, action in enumerate(actions.tolist()):
            after[row] = self.step(states[row], action)
        return after

    def survey(self, states: Array) -> Survey:
        """Return the mover, the legal moves and the result of each state."""
        players = np.array([self.to_move(state) for state in states], np.int8)
        results = np.array([self.result(state) for state in states], np.float32)  # None is NaN
        moves = np.zeros((len(states), self.actions), np.bool_)
        for row, result in enumerate(results.tolist()):
            if math.isnan(result):
                moves[row] = self.legal(states[row])
            elif result not in (1, 0, -1):  # the check's games may have missed a rare ending
                raise InputError(f"{self.name}: {RESULTS_PROMISE}, not {result:g}.")
        return Survey(players, moves, results)

    def listing(self, states: Array) -> Listing:
        """Return the survey, with the moves as lists. Self-play and training ask for this."""
        return self.survey(states).listed()

    def encode_batch(self, states: Array, features: bool) -> Array:
        """Return float32[B, planes, height, width]. With `features`, a game may add hints."""
        if not len(states):
            return GameRules.encode_batch(self, self.start_batch(1), features)[:0]
        return as_planes(np.array([self.encode(state) for state in states], np.float32))

    def by_chance(self, states: Array) -> Array:
        """Return bool[B]: where the dice decide the next step."""
        if not self.has_chance:
            return np.zeros(len(states), np.bool_)
        unfinished = [self.result(state) is None for state in states]
        pairs = zip(unfinished, states, strict=True)
        return np.array([going and self.odds(state) is not None for going, state in pairs], bool)

    def odds_batch(self, states: Array) -> Array:
        """Return float32[B, actions] for states in which the dice decide."""
        odds = np.array([self.odds(state) for state in states], np.float32)
        return odds.reshape(len(states), self.actions)

    def returns_batch(self, states: Array) -> Array:
        """Return float32[B, seats]: what each seat has got so far. A win is 1, and a loss -1."""
        return np.nan_to_num(self.survey(states).result)[:, None] * np.array([1, -1], np.int8)


def as_planes(observations: Array) -> Array:
    """Give B observations of any shape the four axes that all networks take.

    A vector becomes planes of one cell. Otherwise the last two axes are the grid.
    """
    if observations.ndim <= 2:
        return observations.reshape(len(observations), -1, 1, 1)
    return observations.reshape(len(observations), -1, *observations.shape[-2:])


def input_grid(game: GameRules) -> tuple[int, ...]:
    """Return the height and the width of the network's input. They need not be the board's."""
    return game.encode_batch(game.start_batch(1), False).shape[2:]


def input_is_board(game: GameRules) -> bool:
    """Tell whether the network sees a board of more than one cell."""
    board = game.board
    return board.cells > 1 and input_grid(game) == (board.height, board.width)


def require_duel(game: GameRules, who: str, instead: str) -> None:
    """Refuse a game that is no duel, in the name of `who`."""
    if not game.is_duel:
        reason = "is played for points" if game.has_returns else "has a random start"
        reason = "has chance" if game.has_chance else reason
        raise InputError(
            f"{who} needs two players who win or lose without chance, and {game.name} "
            f"{reason}. {instead}"
        )


def seats_from(game: GameRules, movers: Array) -> Array:
    """Return [B, seats]: all seats in turn, from each mover on."""
    return (movers[:, None] + np.arange(game.seats)) % game.seats


def is_batched(game: GameRules) -> bool:
    """Tell whether a game has its own `step_batch` and `survey`, and does not loop over states."""
    kind = type(game)
    return kind.step_batch is not GameRules.step_batch and kind.survey is not GameRules.survey
