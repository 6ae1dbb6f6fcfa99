"""The rules of a game: all that search and training need in order to play it."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board

RESULTS_PROMISE = "result() must return None, or 1, 0 or -1 for the first player"


class Survey(NamedTuple):
    """What the rules say about B states."""

    player: Array
    """int8[B]: who moves, 0 for the first player and 1 for the second."""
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
        """float32[B]: turns a value for the first player into the mover's, and back."""
        return 1 - 2 * self.player.astype(np.float32)


class GameRules(ABC):
    """The rules of a finite game for two players, without chance or hidden information.

    A state is a one-dimensional integer array of fixed length. By convention it starts with the
    cells in reading order: 0 if empty, 1 for the first player, 2 for the second. An action is an
    index into `action_planes` planes of cells, followed by `extra_actions` more, such as a pass.

    Write the six abstract methods for one state. The batch versions loop over them, and a game
    may override those for speed.
    """

    action_planes = 1
    extra_actions = 0

    def __init__(self, board: Board) -> None:
        self.board = board

    @abstractmethod
    def start(self) -> Array:
        """Return the state before the first move."""

    @abstractmethod
    def to_move(self, state: Array) -> int:
        """Return 0 if the first player moves and 1 if the second does. Turns need not alternate."""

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
        """Return the network's input, [planes, height, width], as the player to move sees it."""

    @property
    def name(self) -> str:
        """What messages and files call this game."""
        return type(self).__name__

    def rule_settings(self) -> dict[str, float]:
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

    def encode_batch(self, states: Array, features: bool) -> Array:
        """Return float32[B, planes, height, width]. With `features`, a game may add hints."""
        return np.array([self.encode(state) for state in states], np.float32)
