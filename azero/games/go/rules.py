"""Go."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.settings import Auto, Settings
from azero.games.abilities import OwnSolver, Referee, TerritoryGame, Variants
from azero.games.board import Board
from azero.games.compiled_minimax import CompiledSolver
from azero.games.game import BatchGame, shared_game
from azero.games.go import baselines, formats, kernels, planes
from azero.games.go.bitboards import grid_of
from azero.games.go.chains import EMPTY, LISTED, area, liberty_counts, new_walk, surroundings, trace
from azero.games.go.dead_stones import PlayoutReferee
from azero.games.go.kernels import HALF_KOMI, KINDS, PASSED, PASSES, PLAYER, PLIES
from azero.games.hints import Count, Symmetry, grid_symmetries
from azero.games.rules import Survey

_SMALLEST = 7


def most_fixed_stones(board: Board) -> int:
    """Return how many stones have fixed places. Only larger odd boards have a middle for them."""
    if board.width != board.height or board.width < _SMALLEST:
        return 0
    return 9 if board.width % 2 and board.width > _SMALLEST else 4


def star_points(board: Board) -> list[int]:
    """Return the marked points. Boards under 15x15 mark none on their sides."""
    most = most_fixed_stones(board)
    return fixed_points(board, most if board.width >= 15 else min(most, 5))


def fixed_points(board: Board, stones: int) -> list[int]:
    """Return the points: corners first, then sides, and an odd stone in the centre."""
    side = board.width
    near = 3 if side >= 13 else 2
    middle = side // 2
    far = side - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if stones > 4 and stones % 2 else []
    places = [*corners, *sides][: stones - len(centre)] + centre
    return [row * side + column for row, column in places]


SMALLEST, LARGEST = 5, 19
MAX_KOMI = LARGEST**2


class GoSettings(Settings):
    """The keys of `game` that Go takes."""

    komi: Auto[float] = None
    """Go: the points that White is given. auto: a checkpoint's or a record's, else 7.5."""


class Go(BatchGame, TerritoryGame, Variants, OwnSolver):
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
    settings_type = GoSettings
    referee_network = "go9"
    file_formats = (formats.SGF,)

    def __init__(self, board: Board, komi: float = 7.5, handicap: int = 0) -> None:
        """`handicap` is the points that White gets beyond the komi, for Black's extra stones."""
        if board.k or not all(SMALLEST <= side <= LARGEST for side in (board.width, board.height)):
            raise InputError(f"board {board}: Go takes sides of {SMALLEST} to {LARGEST}, and no k.")
        if not abs(komi) <= MAX_KOMI or komi % 0.5:
            raise InputError(f"a komi of {komi:g}: it must be a multiple of 0.5, up to {MAX_KOMI}.")
        super().__init__(board)
        self.komi = float(komi)
        self.handicap = handicap
        self.pass_action = board.cells
        self.around = surroundings(board.width, board.height)
        self._grid = grid_of(board.width, board.height)

    def rule_settings(self) -> dict[str, float]:
        return {"komi": self.komi} | ({"handicap": self.handicap} if self.handicap else {})

    def with_rule_settings(self, settings: Mapping[str, Any]) -> Self:
        komi, handicap = settings.get("komi", self.komi), settings.get("handicap", 0)
        if isinstance(komi, str) or handicap not in range(self.board.cells):
            raise InputError("its komi must be a number, and its handicap a count of stones.")
        if (komi, handicap) == (self.komi, self.handicap):
            return self
        return shared_game(type(self), self.board, float(komi), int(handicap))

    def rules_at(self, state: Array, actions: Sequence[int]) -> Self:
        komi = state[HALF_KOMI] / 2 - self.handicap
        return self.with_rule_settings({"komi": komi, "handicap": self.handicap})

    def with_own_komi(self, state: Array) -> Array:
        """Return a state of another variant as one of this game."""
        state = state.copy()
        state[HALF_KOMI] = self.start()[HALF_KOMI]
        return state

    @cached_property
    def solvable(self) -> bool:
        return False

    def start(self) -> Array:
        return kernels.new_state(self.board.cells, self.komi + self.handicap)

    def set_up(self, stones: Array, to_move: int | None) -> Array:
        if to_move is None:
            raise InputError(
                "the side to move cannot be told from the stones. Write X or O after the cells, "
                "or in SGF add PL[B] or PL[W]."
            )
        state = self.start()
        state[: self.board.cells] = stones.ravel()
        state[PLAYER] = to_move
        captured = (stones.ravel() != EMPTY) & (self.liberties(state) == 0)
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
        return kernels.step(states, np.ascontiguousarray(actions, np.int64), self.around)

    def survey(self, states: Array) -> Survey:
        return Survey(*kernels.survey(np.ascontiguousarray(states), self.around, self._grid, False))

    def encode_batch(self, states: Array, features: bool) -> Array:
        return self._as_planes(planes.encode(np.ascontiguousarray(states), self._grid, features))

    def symmetries(self) -> list[Symmetry]:
        symmetries = grid_symmetries(self)
        points = self.board.cells
        for symmetry in symmetries:
            symmetry.state[points : 2 * points] = points + symmetry.state[:points]
        return symmetries

    def tactics(self, states: Array) -> Survey:
        """Fill no eye of one's own, and pass only late or after a pass.

        These are rules of thumb: in rare positions the best move is among those left out.
        """
        return Survey(*kernels.survey(np.ascontiguousarray(states), self.around, self._grid, True))

    def rule_moves(self, states: Array) -> Array:
        """Capture, else run from atari, else play anywhere but in an eye, else pass."""
        ranks = baselines.ranks(
            np.ascontiguousarray(states), self.tactics(states).moves, self.around
        )
        return ranks == ranks.max(axis=1, keepdims=True)

    def heuristic(self, state: Array) -> int:
        return int(self.heuristic_batch(state[None])[0])

    def heuristic_batch(self, states: Array) -> Array:
        return baselines.heuristic(np.ascontiguousarray(states), self.around)

    def solver(self, depth: int) -> CompiledSolver:
        return CompiledSolver(self, depth, baselines.search, (self.around, self._grid))

    def final_count(self, states: Array) -> Count:
        owners, leads = kernels.count_boards(np.ascontiguousarray(states), self.around)
        return Count(owners.reshape(-1, self.board.height, self.board.width), leads)

    def tolerates_move(self, state: Array, action: int) -> bool:
        """Other rules forbid only to retake a ko at once, and allow longer cycles."""
        return self._repeats_board(state, action) and not self._retakes_ko(state, action)

    def why_illegal(self, state: Array, action: int) -> str:
        if state[action] != EMPTY:
            return f"{self.move_name(action)} is taken"
        if not self._repeats_board(state, action):
            return "it would be suicide, as its chain would have no liberty"
        if self._retakes_ko(state, action):
            return "it retakes a ko at once, so play elsewhere first"
        return "it would bring an earlier board back, which the ko rule forbids"

    def _repeats_board(self, state: Array, action: int) -> bool:
        """Tell whether only the earlier boards make a move illegal."""
        without_history = self.set_up(self.stones(state), self.to_move(state))
        return bool(self.legal(without_history)[action] and not self.legal(state)[action])

    def _retakes_ko(self, state: Array, action: int) -> bool:
        """Tell whether the last move captured one stone, and this one just undoes that."""
        points = self.board.cells
        labels, kinds = np.divmod(kernels.log_of(state, points)[-2:], KINDS)
        if len(kinds) < 2 or kinds[0] != kernels.PLAYED or kinds[1] in (kernels.PLAYED, PASSED):
            return False
        changed = self.stones(self.step(state, action)).ravel() != state[:points]
        return set(state[points : 2 * points][changed].tolist()) == set(labels.tolist())

    def referee(self, foresee: Callable[[Array], Array]) -> Referee:
        return PlayoutReferee(self, self.around, foresee)

    def area(self, stones: Array) -> Array:
        return area(stones, self.around).astype(np.float32)

    def liberties(self, state: Array) -> Array:
        return liberty_counts(state[: self.board.cells], self.around)

    def chains(self, stones: Array) -> list[Array]:
        chains = []
        walk = new_walk(len(stones))
        left = stones != EMPTY
        while left.any():
            members, _ = trace(stones, int(left.argmax()), self.around, walk)
            chains.append(walk[LISTED, :members].copy())
            left[chains[-1]] = False
        return chains

    def star_points(self) -> list[int]:
        return star_points(self.board)

    def beside(self, marked: Array) -> Array:
        return np.asarray(np.append(marked, False)[self.around[:, :4]].any(axis=1))

    def move_name(self, action: int) -> str:
        return "pass" if action == self.pass_action else formats.point_name(self.board, action)

    def labels(self) -> tuple[list[str], list[str]]:
        return list(formats.COLUMNS[: self.board.width]), super().labels()[1]
