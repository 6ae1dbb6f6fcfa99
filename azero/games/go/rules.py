"""Go."""

from functools import cached_property
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.board import Board
from azero.games.game import BatchGame
from azero.games.go import kernels, minimax, notation, planes, thumb
from azero.games.go.chains import EMPTY, liberty_counts, surroundings
from azero.games.go.dead_stones import dead_stones
from azero.games.go.kernels import PASSES, PLAYER, PLIES
from azero.games.hints import Count, Symmetry, grid_symmetries
from azero.games.rules import Survey

SMALLEST, LARGEST = 5, 19
MAX_KOMI = LARGEST**2


class Go(BatchGame):
    """Area scoring, no suicide, and no move that brings an earlier board back.

    Two passes end the game. The board is then counted as it stands, so dead stones must have been
    captured. These are Tromp and Taylor's rules, but for suicide.
    """

    name = "go"
    title = "Go"
    usual_boards = ("9x9", "13x13", "19x19", "7x7", "5x5")
    look = "lines"
    extra_actions = 1
    has_final_count = True
    exact_tactics = False
    file_formats = (notation.SGF,)

    def __init__(self, board: Board, komi: float = 7.5) -> None:
        if board.k or not all(SMALLEST <= side <= LARGEST for side in (board.width, board.height)):
            raise InputError(f"board {board}: Go takes sides of {SMALLEST} to {LARGEST}, and no k.")
        if not abs(komi) <= MAX_KOMI or komi % 0.5:
            raise InputError(f"a komi of {komi:g}: it must be a multiple of 0.5, up to {MAX_KOMI}.")
        super().__init__(board)
        self.komi, self.pass_action = float(komi), board.cells
        self._around = surroundings(board.width, board.height)

    def rule_settings(self) -> dict[str, float]:
        return {"komi": self.komi}

    @cached_property
    def solvable(self) -> bool:
        return False

    def start(self) -> Array:
        return kernels.new_state(self.board.cells, self.komi)

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        if to_move is None:
            raise InputError(
                "the side to move cannot be told from the stones. Write X or O after the cells, "
                "or in SGF add PL[B] or PL[W]."
            )
        state = self.start()
        state[: self.board.cells], state[PLAYER] = stones.ravel(), to_move
        own = state[: self.board.cells]
        captured = (own != EMPTY) & (liberty_counts(own, self._around) == 0)
        if captured.any():
            name = self.move_name(int(captured.argmax()))
            raise InputError(f"the stone on {name} has no liberty. Take it off.")
        return state

    def resumed(self, state: Array, to_move: int) -> Array:
        """Return a state in which play goes on, whatever has ended the game or whoever was to move.

        At the limit on moves, it forgets the earlier boards.
        """
        if state[PLIES] + 2 >= kernels.PLIES_PER_POINT * self.board.cells:
            return self.set_up(self.stones(state), to_move)
        state = state.copy()
        state[PASSES], state[PLAYER] = 0, to_move
        return state

    def to_move(self, state: Array) -> int:
        return int(state[PLAYER])

    def step_batch(self, states: Array, actions: Array) -> Array:
        return kernels.step(states, np.ascontiguousarray(actions, np.int64), self._around)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(np.ascontiguousarray(states), self._around, False))

    def encode_batch(self, states: Array, features: bool) -> Array:
        return self._as_planes(planes.encode(np.ascontiguousarray(states), self._around, features))

    def symmetries(self) -> list[Symmetry]:
        found, points = grid_symmetries(self), self.board.cells
        for symmetry in found:
            symmetry.state[points : 2 * points] = points + symmetry.state[:points]
        return found

    def tactics(self, states: Array) -> Survey:
        """Fill no eye of one's own, and pass only late or after a pass.

        These are rules of thumb: in rare positions the best move is among those left out.
        """
        return Survey(*kernels.survey(np.ascontiguousarray(states), self._around, True))

    def rule_moves(self, states: Array) -> Array:
        """Capture, else run from atari, else play anywhere but in an eye, else pass."""
        ranks = thumb.ranks(np.ascontiguousarray(states), self._around)
        return ranks == ranks.max(axis=1, keepdims=True)

    def heuristic(self, state: Array) -> int:
        return int(self.heuristic_batch(state[None])[0])

    def heuristic_batch(self, states: Array) -> Array:
        return minimax.heuristic(np.ascontiguousarray(states), self._around)

    def minimax_kernel(self) -> tuple[Any, Array]:
        return minimax.search, self._around

    def final_count(self, states: Array) -> Count:
        owners, leads = kernels.count(np.ascontiguousarray(states), self._around)
        return Count(owners.reshape(-1, self.board.height, self.board.width), leads)

    def without_dead(self, state: Array) -> Array:
        playable = self.set_up(self.stones(state), self.to_move(state))
        cleared = state.copy()
        cleared[: self.board.cells][dead_stones(self, playable, self._around)] = EMPTY
        return cleared

    def beside(self, marked: Array) -> Array:
        """Return bool[points]: the neighbours of the `marked` points."""
        return np.asarray(np.append(marked, False)[self._around[:, :4]].any(axis=1))

    def move_name(self, action: int) -> str:
        return "pass" if action == self.pass_action else notation.point_name(self.board, action)

    def labels(self) -> tuple[list[str], list[str]]:
        return list(notation.COLUMNS[: self.board.width]), super().labels()[1]
