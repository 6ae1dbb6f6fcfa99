"""Chess."""

from functools import cached_property

import numpy as np

from azero.base.arrays import Array, Rng
from azero.base.errors import InputError
from azero.games.abilities import OwnSolver
from azero.games.board import Board
from azero.games.chess import baselines, planes
from azero.games.chess import states as rows
from azero.games.chess.display import ChessDisplay
from azero.games.chess.endgames import random_endgame
from azero.games.chess.listing import list_actions
from azero.games.chess.position import LETTERS, PAWN, ROOK
from azero.games.compiled_minimax import CompiledSolver
from azero.games.game import BatchGame
from azero.games.hints import MoveEnds, Symmetry
from azero.games.listing import Listing
from azero.games.minimax import Solver
from azero.games.rules import Survey

HOME_ROWS = {8: "rnbqkbnr", 6: "rnqknr", 5: "rnbqk"}
_DEEPEST_COMPILED = 64


class Chess(BatchGame, ChessDisplay, OwnSolver):
    """The standard game, Los Alamos chess on 6x6, and Gardner's on 5x5.

    The small boards have no castling and no double step, and Los Alamos has no bishops. A third
    repetition and fifty moves without a capture or a pawn's move draw at once, without a claim.
    """

    name = "chess"
    has_material = True
    has_endgames = True
    move_kinds = 4
    solvable = False
    prunes_well = True

    def __init__(self, board: Board) -> None:
        if board.k or board.width != board.height or board.width not in HOME_ROWS:
            raise InputError(
                f"board {board}: chess takes 8x8, 6x6 for Los Alamos, or 5x5 for Gardner."
            )
        super().__init__(board)
        self.size = board.width
        self.action_planes = board.cells + rows.PROMOTION_PLANES
        self.stored_length = board.cells + rows.STORED_FIELDS
        self.move_ends = self._list_move_ends()

    def start(self) -> Array:
        return self._start.copy()

    @cached_property
    def _start(self) -> Array:
        home = np.array([LETTERS.index(letter) for letter in HOME_ROWS[self.size]])
        if self.size == 8:
            home[home == ROOK] = rows.CASTLING_ROOK
        grid = np.zeros((self.size, self.size), np.int8)
        grid[0], grid[1] = -home, -PAWN
        grid[-1], grid[-2] = home, PAWN
        return np.concatenate([grid.ravel(), rows.new_fields()])

    def to_move(self, state: Array) -> int:
        return int(state[self.board.cells + rows.PLAYER])

    def step_batch(self, states: Array, actions: Array) -> Array:
        if missing := len(self._start) - states.shape[1]:  # a sample keeps no past
            states = np.pad(states, ((0, 0), (0, missing)))
        return rows.step(_plain(states), np.ascontiguousarray(actions, np.int64), self.size)

    def listing(self, states: Array) -> Listing:
        return Listing(*list_actions(_plain(states), self.size, False, False))

    def survey(self, states: Array) -> Survey:
        return self._masked(self.listing(states))

    def encode_batch(self, states: Array, features: bool) -> Array:
        return self._as_planes(planes.encode(_plain(states), self.size, features))

    # Hints

    def listed_tactics(self, states: Array) -> Listing:
        return Listing(*list_actions(_plain(states), self.size, True, False))

    def tactics(self, states: Array) -> Survey:
        return self._masked(self.listed_tactics(states))

    def play_only_listed_moves(self, states: Array) -> Listing:
        return Listing(*list_actions(states, self.size, True, True))

    def _list_move_ends(self) -> MoveEnds:
        """The kinds are a plain move, and the promotions to a knight, a bishop and a rook."""
        cells = self.board.cells
        plane, source = np.divmod(np.arange(self.actions), cells)
        promotion, way = np.divmod(plane - cells, 3)
        plain = plane < cells
        target = np.where(plain, plane, (source - self.size + way - 1) % cells)
        return MoveEnds(source, target, np.where(plain, 0, 1 + promotion))

    def symmetries(self) -> list[Symmetry]:
        """The rules also hold in a mirror, where the kings start on the queens' file."""
        cells = self.board.cells
        mirror = np.fliplr(np.arange(cells).reshape(self.size, self.size)).ravel()
        promotions = np.fliplr(np.arange(rows.PROMOTION_PLANES).reshape(3, 3)).ravel()
        action_planes = np.concatenate([mirror, cells + promotions])
        fields = np.array([*range(rows.MIRRORED), rows.UNMIRRORED, rows.MIRRORED])
        state = np.concatenate([mirror, cells + fields])
        action = (action_planes[:, None] * cells + mirror).ravel()
        return [*super().symmetries(), Symmetry(state, action)]

    def material(self, states: Array) -> Array:
        signs = 1 - 2 * states[:, self.board.cells + rows.PLAYER]
        return (signs * baselines.leads(_plain(states), self.size)).astype(np.float32)

    def endgames(self, count: int, rng: Rng) -> Array:
        states = [random_endgame(self._start, self.size, rng) for _ in range(count)]
        return np.array(states, np.int8).reshape(count, len(self._start))

    def rule_moves(self, states: Array) -> Array:
        """Mate, or parry a mate. Then keep the most material after the opponent's best exchange."""
        of_states, actions = np.nonzero(self.tactics(states).moves)
        ranks = np.full((len(states), self.actions), -np.inf, np.float32)
        children = self.step_batch(states[of_states], actions)
        ranks[of_states, actions] = baselines.kept_leads(children, self.size)
        return ranks == ranks.max(axis=1, keepdims=True)

    def heuristic(self, state: Array) -> int:
        return int(self.heuristic_batch(state[None])[0])

    def heuristic_batch(self, states: Array) -> Array:
        return baselines.heuristic(_plain(states), self.size)

    def solver(self, depth: int) -> Solver:
        if depth > _DEEPEST_COMPILED:
            return Solver(self, depth)
        return CompiledSolver(self, depth, baselines.search, self.size)

    def _masked(self, listing: Listing) -> Survey:
        moves = np.zeros((len(listing.player), self.actions), np.bool_)
        of_states, columns = np.nonzero(listing.actions >= 0)
        moves[of_states, listing.actions[of_states, columns]] = True
        return Survey(listing.player, moves, listing.result)


def _plain(states: Array) -> Array:
    """Return states in the one layout that the kernels are compiled for."""
    return np.require(states, np.int8, ["C", "W"])
