"""k in a row: tic-tac-toe, gomoku, and everything between."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.games import chain_kernels
from azero.games import line_kernels as kernels
from azero.games.board import Board
from azero.games.game import BatchGame, Survey, Symmetry, grid_symmetries

CHAIN_CELLS = 100
"""Larger boards also follow chains of threats. There it costs little beside a network call."""


class InARow(BatchGame):
    """Players take turns to put a stone on an empty cell. A line of `k` or more wins."""

    name = "in_a_row"
    speaks_gomocup = True
    drop = 0
    """The step from a cell to the one that must be filled before it. 0 where stones do not fall."""

    def __init__(self, board: Board) -> None:
        self.k = board.k or min(board.width, board.height)
        super().__init__(replace(board, k=self.k))
        self.lines = _all_lines(board.width, board.height, self.k)
        self._preference = self.cell_preference().astype(np.int8).ravel()

    def cell_preference(self) -> Array:
        """Return [height, width]: where `rules` goes unforced. Centre, corner, side, then any."""
        width, height = self.board.width, self.board.height
        grid = np.full((height, width), 2)
        grid[1:-1, 1:-1] = 1
        grid[:: height - 1, :: width - 1] = 3
        grid[(height - 1) // 2 : height // 2 + 1, (width - 1) // 2 : width // 2 + 1] = 4
        return grid

    @cached_property
    def solvable(self) -> bool:
        return self.board.cells <= 25

    def start(self) -> Array:
        return np.zeros(self.board.cells + 2, np.int8)

    def symmetries(self) -> list[Symmetry]:
        return grid_symmetries(self)

    def step_batch(self, states: Array, actions: Array) -> Array:
        cells = np.ascontiguousarray(actions, np.int64)
        return kernels.step(states, cells, self.board.width, self.board.height, self.k)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(states, self.drop))

    def tactics(self, states: Array) -> Survey:
        survey = self.survey(states)
        kernels.force(states, self.lines, self.drop, True, survey.moves, survey.result)
        if self.board.cells > CHAIN_CELLS and not self.drop:
            chain_kernels.follow(states, self.lines, self._through, survey.moves, survey.result)
        return survey

    @cached_property
    def _through(self) -> Array:
        return chain_kernels.lines_through(self.lines, self.board.cells)

    def encode_batch(self, states: Array, features: bool) -> Array:
        moves = self.survey(states).moves
        return self._as_planes(kernels.encode(states, moves, self.lines, self.drop, features))

    def rule_moves(self, states: Array) -> Array:
        _, moves, results = self.survey(states)
        forced = kernels.force(states, self.lines, self.drop, False, moves, results)
        kernels.keep_preferred(moves, self._preference, forced)
        return moves


def _all_lines(width: int, height: int, k: int) -> Array:
    """Return uint16[L, k]: the cells of every straight run of `k`."""
    lines = [
        [(y + i * down) * width + x + i * right for i in range(k)]
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        for y in range(height)
        for x in range(width)
        if y + (k - 1) * down < height and 0 <= x + (k - 1) * right < width
    ]
    return np.array(lines, np.uint16)
