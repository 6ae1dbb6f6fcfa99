"""Othello."""

import itertools
import re
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.abilities import OwnSolver
from azero.games.board import Board
from azero.games.compiled_minimax import CompiledSolver
from azero.games.game import BatchGame
from azero.games.hints import Count, Symmetry, grid_symmetries
from azero.games.othello import formats, kernels
from azero.games.rules import Survey

_PASS = re.compile(r"(?<![a-z])(?:pass|pa|ps)|(?<=\d)--|(?<!\S)--(?!\S)", re.IGNORECASE)


class Othello(BatchGame, OwnSolver):
    """Black moves first, a player without a move passes, and the one with more discs wins.

    Moves have Othello's own notation, in which `a1` is at the top left.
    """

    name = "othello"
    title = "Othello"
    usual_boards = ("8x8", "6x6", "4x4")
    look = "discs"
    extra_actions = 1
    file_formats = formats.FILE_FORMATS

    def __init__(self, board: Board) -> None:
        if board.k or not {board.width, board.height} <= {4, 6, 8, 10}:
            raise InputError(f"board {board}: Othello takes sides of 4, 6, 8 or 10, and no k.")
        super().__init__(board)
        self._rays = _all_rays(board.width, board.height)
        self._corners = np.array([0, board.width - 1, board.cells - board.width, board.cells - 1])
        self._tables = self._rays, self._corners

    @cached_property
    def solvable(self) -> bool:
        return self.board.cells <= 16

    def start(self) -> Array:
        state = np.zeros(self.board.cells + 2, np.int8)
        width = self.board.width
        middle = (self.board.height // 2 - 1) * width + width // 2 - 1
        state[[middle, middle + 1, middle + width, middle + width + 1]] = 2, 1, 1, 2
        return state

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        if to_move is None:
            raise InputError(
                "the side to move cannot be told from the discs. Write X or O after the cells."
            )
        before = self.start()
        before[: self.board.cells] = stones.ravel()
        before[kernels.PLAYER] = 1 - to_move
        return self.step(before, self.board.cells)  # a pass, after which the rules see any end

    def to_move(self, state: Array) -> int:
        return int(state[kernels.PLAYER])

    def result(self, state: Array) -> int | None:
        return (None, 1, -1, 0)[state[kernels.STATUS]]

    def symmetries(self) -> list[Symmetry]:
        return grid_symmetries(self)

    def final_count(self, states: Array) -> Count:
        """As in tournaments, the cells that a finished game left empty go to its winner."""
        discs = states[:, : self.board.cells]
        winners = states[:, [kernels.STATUS]] % kernels.DRAWN
        owners = np.array([0, 1, -1], np.float32)[np.where(discs, discs, winners)]
        return Count(owners.reshape(-1, self.board.height, self.board.width), owners.sum(axis=1))

    def move_name(self, action: int) -> str:
        return "pass" if action == self.board.cells else self.board.cell_name_from_top(action)

    def why_illegal(self, state: Array, action: int) -> str | None:
        if action == self.board.cells:
            return "a player may pass only without a move"
        return super().why_illegal(state, action) or "it would turn no disc"

    def split_moves(self, text: str) -> list[str]:
        """Also read the passes of other programs, `pa`, `ps` and `--`, wherever they stand."""
        return super().split_moves(_PASS.sub(" pass ", text))

    def labels(self) -> tuple[list[str], list[str]]:
        columns, rows = super().labels()
        return columns, rows[::-1]

    def step_batch(self, states: Array, actions: Array) -> Array:
        return kernels.step(states, np.ascontiguousarray(actions, np.int64), self._rays)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(states, self._rays))

    def tactics(self, states: Array) -> Survey:
        return Survey(*kernels.tactics(states, self._rays))

    def encode_batch(self, states: Array, features: bool) -> Array:
        return self._as_planes(kernels.encode(states, self._rays, features))

    def rule_moves(self, states: Array) -> Array:
        """Take a corner if there is one, and then turn the most discs."""
        rank = np.pad(kernels.flip_counts(states, self._rays, False), ((0, 0), (0, 1)))
        rank[:, self._corners] += self.board.cells * (rank[:, self._corners] > 0)
        return self.survey(states).moves & (rank == rank.max(axis=1, keepdims=True))

    def heuristic(self, state: Array) -> int:
        return int(self.heuristic_batch(state[None])[0])

    def heuristic_batch(self, states: Array) -> Array:
        return kernels.heuristic(states, self._tables)

    def solver(self, depth: int) -> CompiledSolver:
        return CompiledSolver(self, depth, kernels.search, self._tables)


def _all_rays(width: int, height: int) -> Array:
    rays = np.full((width * height, 8, max(width, height)), -1, np.int32)
    ways = [way for way in itertools.product((-1, 0, 1), repeat=2) if way != (0, 0)]
    for cell, (index, (down, right)) in itertools.product(range(len(rays)), enumerate(ways)):
        for distance in range(1, rays.shape[2]):
            y, x = cell // width + distance * down, cell % width + distance * right
            if 0 <= y < height and 0 <= x < width:
                rays[cell, index, distance - 1] = y * width + x
    return rays
