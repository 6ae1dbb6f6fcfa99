"""k in a row: tic-tac-toe, gomoku, and everything between."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.abilities import OwnSolver
from azero.games.board import MAX_SIDE, Board
from azero.games.display import FileFormat, LineFormat
from azero.games.game import BatchGame
from azero.games.hints import Symmetry, grid_symmetries
from azero.games.in_a_row import chains, formats, kernels, tactics
from azero.games.in_a_row.kernels import lines_through, own_tally
from azero.games.in_a_row.solver import LineSolver
from azero.games.minimax import Solver
from azero.games.rules import Survey

CHAIN_CELLS = 100
"""Larger boards also follow chains of threats. There it costs little beside a network call."""


class InARow(BatchGame, OwnSolver):
    """Players take turns to put a stone on an empty cell. A line of `k` or more wins."""

    name = "in_a_row"
    title = "In a row"
    usual_boards: tuple[str, ...] = ("3x3k3", "4x4k4", "6x6k4", "8x8k5", "9x9k5", "15x15k5")
    prunes_well = True
    file_formats: tuple[FileFormat, ...] = formats.FILE_FORMATS
    line_formats: tuple[LineFormat, ...] = formats.LINE_FORMATS
    drop = 0
    """The step from a cell to the one that must be filled before it. 0 where stones do not fall."""

    def __init__(self, board: Board) -> None:
        if min(board.width, board.height) < 3:
            raise InputError(f"board {board}: sides run from 3 to {MAX_SIDE}.")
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

    def solver(self, depth: int) -> Solver:
        return LineSolver(self, depth, self.lines, self.drop)

    def start(self) -> Array:
        return np.zeros(self.board.cells + 2, np.int8)

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        """X moves first, so the stones tell whose turn it is."""
        crosses, noughts = np.count_nonzero(stones == 1), np.count_nonzero(stones == 2)
        mover = crosses - noughts
        counted = f"the board has {crosses} X and {noughts} O"
        if mover not in (0, 1):
            raise InputError(
                f"{counted}, so the side to move cannot be told. X must be the first player."
            )
        if to_move not in (None, mover):
            raise InputError(f"{counted}, so {'XO'[mover]} is to move. X must be the first player.")
        state = self.start()
        state[: self.board.cells] = stones.ravel()
        state[kernels.PLAYER] = mover
        winners = set(state[self.winning_cells(state)].tolist())
        if 1 + mover in winners:
            raise InputError(f"{'XO'[mover]} has a line of {self.k}, yet play went on. Check k.")
        if winners or stones.all():
            state[kernels.STATUS] = winners.pop() if winners else kernels.DRAWN
        return state

    def symmetries(self) -> list[Symmetry]:
        return grid_symmetries(self)

    @property
    def look(self) -> str:
        return "marks" if max(self.board.width, self.board.height) <= 5 else "lines"

    def winning_cells(self, state: Array) -> list[int]:
        stones = state[self.lines]
        full = (stones == stones[:, :1]).all(axis=1) & (stones[:, 0] != 0)
        return np.unique(self.lines[full]).tolist()

    def step_batch(self, states: Array, actions: Array) -> Array:
        cells = np.ascontiguousarray(actions, np.int64)
        return kernels.step(states, cells, self.board.width, self.board.height, self.k)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(states, self.drop))

    def tactics(self, states: Array) -> Survey:
        if self._has_own_moves:
            return self.survey(states)
        survey = self._force(states, tactics.FAR)[0]
        if self._follows_chains:
            chains.follow(states, self.lines, self._through, survey.moves, survey.result)
        return survey

    def play_only_moves(self, states: Array) -> Survey:
        kind = type(self)
        usual = kind.step_batch is InARow.step_batch and kind.tactics is InARow.tactics
        if self._has_own_moves or self._follows_chains or not usual:
            return super().play_only_moves(states)
        return self._force(states, tactics.PLAY_ON)[0]

    @property
    def _has_own_moves(self) -> bool:
        """Whether a subclass has other legal moves or results than the compiled tactics know."""
        return type(self).survey is not InARow.survey

    def _force(self, states: Array, reach: int) -> tuple[Survey, Array]:
        return tactics.force(states, self.lines, self._through, self.drop, reach)

    @property
    def _follows_chains(self) -> bool:
        return self.board.cells > CHAIN_CELLS and not self.drop

    @cached_property
    def _through(self) -> Array:
        return lines_through(self.lines, self.board.cells)

    def encode_batch(self, states: Array, features: bool) -> Array:
        moves = self.survey(states).moves
        tally = own_tally(self.board.cells, self.lines)
        by_cell = kernels.encode(states, moves, self.lines, self.drop, features, tally)
        return self._as_planes(by_cell)

    def rule_moves(self, states: Array) -> Array:
        if self._has_own_moves:
            return super().rule_moves(states)
        survey, urgent = self._force(states, tactics.NEAR)
        tactics.keep_preferred(survey.moves, self._preference, urgent)
        return survey.moves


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
