"""Hex, and its swap rule."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.settings import Auto, Settings
from azero.games.abilities import Evaluate, OwnSolver, Variants
from azero.games.board import Board
from azero.games.compiled_minimax import CompiledSolver
from azero.games.game import BatchGame, shared_game
from azero.games.hex import connections, formats, kernels
from azero.games.hex.kernels import NO_SWAP, PLAYER, SWAP, SWAP_AHEAD, SWAP_NOW, WINNER
from azero.games.hints import Symmetry
from azero.games.rules import GameRules, Survey

_SHARPNESS = 8.0
"""Turns a value into a logit."""
_OTHER_COLOUR = np.array([0, 2, 1])


def with_swap(game: GameRules, evaluate: Evaluate, states: Array) -> tuple[Array, Array]:
    """Return logits and values, as `evaluate` would if it had learned the swap.

    Swapping mirrors the board and changes sides, so it is worth the opposite of playing on.
    """
    plain = states.copy()
    plain[:, SWAP] = NO_SWAP
    logits, values = _as_if_unswapped(game, evaluate, plain)
    offered = states[:, SWAP] == SWAP_NOW
    logits[offered, -1] = logits[offered, :-1].max(axis=1) - _SHARPNESS * values[offered]
    values[offered] = abs(values[offered])
    for row in np.flatnonzero(states[:, SWAP] == SWAP_AHEAD):  # the most level first move is best
        cells = np.arange(game.board.cells)
        children = game.step_batch(np.tile(plain[row], (len(cells), 1)), cells)
        leads = abs(evaluate(children)[1])
        logits[row, :-1] = -_SHARPNESS * leads
        values[row] = -leads.min()
    return logits, values


def _as_if_unswapped(game: GameRules, evaluate: Evaluate, states: Array) -> tuple[Array, Array]:
    """Mirror the games that were swapped, as the network knows only those that Black began."""
    cells = game.board.cells
    mirror = np.arange(cells).reshape(game.board.height, -1).T.ravel()
    black, white = ((states[:, :cells] == stone).sum(axis=1) for stone in (1, 2))
    swapped = black - white < states[:, PLAYER]
    shown = states.copy()
    shown[swapped, :cells] = _OTHER_COLOUR[states[swapped][:, mirror]]
    shown[swapped, PLAYER] = 1 - states[swapped, PLAYER]
    logits, values = evaluate(shown)
    logits[swapped, :cells] = logits[swapped][:, mirror]
    return logits, values


SMALLEST, LARGEST = 3, 19
_WAYS = ((-1, 0), (-1, 1), (0, 1), (1, 0), (1, -1), (0, -1))
"""From a cell to its neighbours, clockwise, as rows down and columns to the right."""


class HexSettings(Settings):
    """The keys of `game` that Hex takes."""

    swap: Auto[bool] = None
    """Hex: the second player may take over the first stone. auto: a checkpoint's, else false."""


class Hex(BatchGame, Variants, OwnSolver):
    """The first player joins top and bottom, and the second left and right.

    `a1` is at the top left, and `b1` touches `a2`. With `swap`, the second player may answer the
    first stone by taking it over, mirrored.
    """

    name = "hex"
    title = "Hex"
    usual_boards = ("7x7", "5x5", "9x9", "11x11", "13x13")
    look = "hexagons"
    extra_actions = 1
    settings_type = HexSettings
    file_formats = (formats.SGF,)

    def __init__(self, board: Board, swap: bool = False) -> None:
        if board.k or not all(SMALLEST <= side <= LARGEST for side in (board.width, board.height)):
            raise InputError(f"board {board}: Hex takes sides of {SMALLEST} to {LARGEST}, no k.")
        if swap and board.width != board.height:
            raise InputError(f"board {board}: the swap needs a square. Leave game.swap out.")
        super().__init__(board)
        self.swap = swap
        rows, columns = np.divmod(np.arange(board.cells), board.width)
        self._edges = np.array(
            [[rows == 0, rows == board.height - 1], [columns == 0, columns == board.width - 1]]
        )
        grid = np.pad(np.arange(board.cells).reshape(board.height, -1), 1, constant_values=-1)
        beside = [grid[rows + 1 + down, columns + 1 + right] for down, right in _WAYS]
        self._around = np.stack(beside, axis=1).astype(np.int16)
        self._tables = self._around, self._edges, board.width

    def rule_settings(self) -> dict[str, Any]:
        return {"swap": self.swap}

    def with_rule_settings(self, settings: Mapping[str, Any]) -> Self:
        swap = bool(settings.get("swap", self.swap))
        return self if swap == self.swap else shared_game(type(self), self.board, swap)

    def rules_at(self, state: Array, actions: Sequence[int]) -> Self:
        swaps = state[SWAP] != kernels.NO_SWAP or self.board.cells in actions
        return self.with_rule_settings({"swap": True}) if swaps else self

    @cached_property
    def solvable(self) -> bool:
        return self.board.cells <= 9

    def start(self) -> Array:
        state = np.zeros(self.board.cells + 3, np.int8)
        state[SWAP] = kernels.SWAP_AHEAD if self.swap else kernels.NO_SWAP
        return state

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        state = self.start()
        counts = [np.count_nonzero(stones == stone) for stone in (1, 2)]
        state[: self.board.cells] = stones.ravel()
        state[PLAYER] = int(counts[0] > counts[1]) if to_move is None else to_move
        if any(counts) or state[PLAYER]:
            offered = self.swap and counts == [1, 0] and state[PLAYER] == 1
            state[SWAP] = kernels.SWAP_NOW if offered else kernels.NO_SWAP
        for player in (0, 1):
            if not self._path_lengths(state, player).all():
                state[WINNER] = player + 1
        return state

    def to_move(self, state: Array) -> int:
        return int(state[PLAYER])

    def result(self, state: Array) -> int | None:
        return (None, 1, -1)[state[WINNER]]

    def step_batch(self, states: Array, actions: Array) -> Array:
        actions = np.ascontiguousarray(actions, np.int64)
        return kernels.step(_rows(states), actions, self._around, self._edges, self.board.width)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(_rows(states)))

    def tactics(self, states: Array) -> Survey:
        if self.board.cells > connections.MAX_CELLS:
            return self._wins_and_blocks(states)
        survey = kernels.survey(_rows(states))
        connections.narrow(_rows(states), self._around, self._edges, survey)
        return Survey(*survey)

    def _wins_and_blocks(self, states: Array) -> Survey:
        return Survey(*kernels.tactics(_rows(states), self._around, self._edges))

    def encode_batch(self, states: Array, features: bool) -> Array:
        return self._as_planes(kernels.encode(_rows(states), self._around, self._edges, features))

    def adapt_evaluator(self, evaluate: Evaluate, learned_with: Mapping[str, Any]) -> Evaluate:
        if not self.swap or learned_with.get("swap"):
            return evaluate
        return partial(with_swap, self, evaluate)

    def symmetries(self) -> list[Symmetry]:
        return [self.symmetry(np.asarray), self.symmetry(np.flip)]

    def rule_moves(self, states: Array) -> Array:
        """Win or block a win. Else play where the two players' shortest chains cross."""
        moves = self._wins_and_blocks(states).moves
        lengths = np.full(moves.shape, 3 * kernels.FAR)
        for row, state in enumerate(states):
            lengths[row, :-1] = self._path_lengths(state, 0) + self._path_lengths(state, 1)
        lengths[~moves] = 4 * kernels.FAR
        return moves & (lengths == lengths.min(axis=1, keepdims=True))

    def heuristic(self, state: Array) -> int:
        return int(self.heuristic_batch(state[None])[0])

    def heuristic_batch(self, states: Array) -> Array:
        return kernels.heuristic(_rows(states), self._tables)

    def solver(self, depth: int) -> CompiledSolver:
        return CompiledSolver(self, depth, kernels.search, self._tables)

    def winning_cells(self, state: Array) -> list[int]:
        if not state[WINNER]:
            return []
        return np.flatnonzero(self._path_lengths(state, int(state[WINNER]) - 1) == 0).tolist()

    def move_name(self, action: int) -> str:
        return "swap" if action == self.board.cells else self.board.cell_name_from_top(action)

    def why_illegal(self, state: Array, action: int) -> str | None:
        if action == self.board.cells:
            return "the swap is only for the second move, and needs game.swap=true"
        return super().why_illegal(state, action)

    def labels(self) -> tuple[list[str], list[str]]:
        columns, rows = super().labels()
        return columns, rows[::-1]

    def _path_lengths(self, state: Array, player: int) -> Array:
        return kernels.path_lengths(_rows(state), self._around, self._edges, player)


_rows = np.ascontiguousarray
