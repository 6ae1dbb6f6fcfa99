"""The Game contract: all that search, training and the arena know about a game."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.games.board import Board

SMALL_GAME = 6000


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


class Symmetry(NamedTuple):
    """A relabelling that changes nothing: `state[self.state]` has the policy `p[self.action]`."""

    state: Array
    action: Array


class Game(ABC):
    """The rules of a finite game for two players, without chance or hidden information.

    A state is a one-dimensional integer array of fixed length. By convention it starts with the
    cells in reading order: 0 if empty, 1 for the first player, 2 for the second. An action is an
    index into `action_planes` planes of cells, followed by `extra_actions` more, such as a pass.

    Write the six abstract methods for one state. The batch versions loop over them, and a game
    may override those for speed.
    """

    action_planes = 1
    extra_actions = 0
    speaks_gomocup = False
    """Whether outside gomoku engines can play it."""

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

    # Optional: what a game may know beyond its rules.

    def symmetries(self) -> list[Symmetry]:
        """Return the relabellings that training may apply, the identity included."""
        return [self.symmetry(lambda grid: grid)]

    def symmetry(self, transform: Callable[[Array], Array]) -> Symmetry:
        """Build a Symmetry from a function that turns or flips a [height, width] grid.

        It moves the state's cells and each plane of actions, and leaves the rest in place.
        """
        cells = self.board.cells
        order = transform(np.arange(cells).reshape(self.board.height, self.board.width)).ravel()
        state, action = np.arange(len(self.start())), np.arange(self.actions)
        state[:cells] = order[: len(state)]
        for plane in range(self.action_planes):
            action[plane * cells : (plane + 1) * cells] = plane * cells + order
        return Symmetry(state, action)

    def move_name(self, action: int) -> str:
        """Name a move, without spaces or commas. The legal moves of a state differ in name."""
        plane, cell = divmod(action, self.board.cells)
        if plane >= self.action_planes:
            extra = action - self.action_planes * self.board.cells
            return f"extra{extra}" if extra else "pass"
        name = self.board.cell_name(cell)
        return name if self.action_planes == 1 else f"{name}/{plane + 1}"

    def split_moves(self, text: str) -> list[str]:
        """Split a written position into the names of its moves."""
        return text.replace(",", " ").replace(";", " ").split()

    def labels(self) -> tuple[list[str], list[str]]:
        """Return the labels of the columns from the left and of the rows from the top."""
        columns = [chr(ord("a") + column) for column in range(self.board.width)]
        return columns, [str(row) for row in range(self.board.height, 0, -1)]

    def stones(self, state: Array) -> Array:
        """Return [height, width] to draw: 0 if empty, 1 for the first player, 2 for the second."""
        cells = state[: self.board.cells]
        padded = np.append(cells, np.zeros(self.board.cells - len(cells), state.dtype))
        return padded.reshape(self.board.height, self.board.width)

    @property
    def name(self) -> str:
        """What messages and files call this game."""
        return type(self).__name__

    @property
    def actions(self) -> int:
        """The number of actions."""
        return self.action_planes * self.board.cells + self.extra_actions

    @cached_property
    def solvable(self) -> bool:
        """Whether exact search is so quick that the gate and the arena may use it unasked.

        By default, that is a game of at most SMALL_GAME states.
        """
        waiting, seen = [self.start()], set[bytes]()
        while waiting and len(seen) <= SMALL_GAME:
            state = waiting.pop()
            if state.tobytes() not in seen and self.result(state) is None:
                waiting += [self.step(state, a) for a in np.flatnonzero(self.legal(state)).tolist()]
            seen.add(state.tobytes())
        return not waiting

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
        for row in np.flatnonzero(np.isnan(results)):
            moves[row] = self.legal(states[row])
        return Survey(players, moves, results)

    def tactics(self, states: Array) -> Survey:
        """Like `survey`, but moves may be narrowed to forced ones and sure results told early.

        The moves left must include a best one. Where a result is told, all of them achieve it.
        """
        return self.survey(states)

    def encode_batch(self, states: Array, features: bool) -> Array:
        """Return float32[B, planes, height, width]. With `features`, a game may add hints."""
        return np.array([self.encode(state) for state in states], np.float32)

    def rule_moves(self, states: Array) -> Array:
        """Return bool[B, actions]: what `rules` picks from. Win now, else hand over no win."""
        legal = self.survey(states).moves
        ranks = np.full(legal.shape, -2)
        for row, action in np.argwhere(legal).tolist():
            ranks[row, action] = self._outlook(states[row], action)
        return ranks == ranks.max(axis=1, keepdims=True)

    def _outlook(self, state: Array, action: int) -> int:
        """Return 1 if a move wins, -1 if it loses or lets the opponent win at once, else 0."""
        mover, child = self.to_move(state), self.step(state, action)
        sign, result = 1 - 2 * mover, self.result(child)
        if result is not None:
            return result * sign
        replies = np.flatnonzero(self.legal(child)).tolist() if self.to_move(child) != mover else []
        return -any(self.result(self.step(child, reply)) == -sign for reply in replies)

    def heuristic(self, state: Array) -> int:
        """Score an unfinished state for its mover, within a million, where `minimax:D` stops."""
        return 0


class BatchGame(Game):
    """A game that is written for batches, and derives its single-state methods from those."""

    def to_move(self, state: Array) -> int:
        return int(self.survey(state[None]).player[0])

    def legal(self, state: Array) -> Array:
        return self.survey(state[None]).moves[0]

    def step(self, state: Array, action: int) -> Array:
        return self.step_batch(state[None], np.array([action]))[0]

    def result(self, state: Array) -> int | None:
        result = self.survey(state[None]).result[0]
        return None if np.isnan(result) else int(result)

    def encode(self, state: Array) -> Array:
        return self.encode_batch(state[None], features=False)[0]

    def _as_planes(self, by_cell: Array) -> Array:
        """View [B, cells, planes] as [B, planes, height, width], channels-last in memory."""
        shape = len(by_cell), self.board.height, self.board.width, by_cell.shape[-1]
        return by_cell.reshape(shape).transpose(0, 3, 1, 2)


def grid_symmetries(game: Game) -> list[Symmetry]:
    """Return all turns and flips of the board: eight of a square, four of a rectangle."""
    transforms: list[Callable[[Array], Array]] = [np.asarray, np.fliplr, np.flipud, np.flip]
    if game.board.width == game.board.height:
        transforms += [np.transpose, np.rot90, lambda g: np.rot90(g, 3), lambda g: np.flip(g).T]
    return [game.symmetry(transform) for transform in transforms]
