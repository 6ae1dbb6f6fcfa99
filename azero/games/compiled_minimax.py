"""Alpha-beta as a kernel, for any game whose rules are kernels.

A game hands `alpha_beta` its own kernels in a thin entry, which Numba can keep on disk, and
gives that entry to a CompiledSolver.
"""

from typing import Any, NamedTuple

import numpy as np

from azero.base import cancel
from azero.base.arrays import Array
from azero.base.jit import bare_kernel, inline_kernel, kernel
from azero.games.game import Game
from azero.games.minimax import EXACT, WIN, Solver, farther, nearer

_CELLS_SCANNED = 10
"""How often a node looks at each cell."""
_PLIES_PER_CELL = 3
"""No game with such kernels lasts longer."""
_SLOTS = 2**18
_BOUNDS = np.dtype([("key", np.uint64), ("low", np.int64), ("high", np.int64)])
_FRAME = np.dtype(
    [
        *((name, np.int64) for name in ("alpha", "beta", "best", "low", "high")),
        ("key", np.uint64),
        ("sign", np.int64),  # turns a score of the first player's into the mover's
        ("action", np.int64),  # the move being searched
        ("killer", np.int64),  # the last move that gave a cutoff at this ply
    ]
)
_farther, _nearer = kernel(farther), kernel(nearer)


class Workspace(NamedTuple):
    """The line being searched, with a row for each ply, and what is known so far."""

    states: Array
    untried: Array
    frames: Array
    bounds: Array
    """A table of bounds on scores, by the hash of a state and its depth."""
    nodes_left: Array
    """One number. Below 0, a score means nothing."""


class CompiledSolver(Solver):
    """Gives the scores of the plain solver."""

    LIMIT = 2_000_000

    def __init__(self, game: Game, depth: int, entry: Any, tables: Any) -> None:
        super().__init__(game, depth)
        self._entry = entry
        self._tables = tables
        plies = _PLIES_PER_CELL * game.board.cells + 1
        start = game.start()
        self._workspace = Workspace(
            states=np.zeros((plies, len(start)), start.dtype),
            untried=np.zeros((plies, game.actions), np.bool_),
            frames=np.zeros(plies, _FRAME),
            bounds=np.zeros(_SLOTS, _BOUNDS),
            nodes_left=np.zeros(1, np.int64),
        )

    def search(self, states: Array, depth: int, alpha: Array, beta: Array) -> Array:
        scores = np.zeros(len(states), np.int64)
        workspace = self._workspace
        workspace.nodes_left[0] = self._left
        for row, state in enumerate(states):
            cancel.check()
            workspace.states[0] = state
            scores[row] = self._entry(workspace, depth, alpha[row], beta[row], self._tables)
            if workspace.nodes_left[0] < 0:
                raise self.refusal(depth)
        nodes = self._left - int(workspace.nodes_left[0])
        self.work += nodes * self.game.board.cells * _CELLS_SCANNED
        self._left -= nodes
        return scores * self.game.survey(states).sign.astype(np.int64)


@inline_kernel
def alpha_beta(
    workspace: Workspace,
    depth: int,
    alpha: int,
    beta: int,
    tables: Any,
    step: Any,
    status: Any,
    survey: Any,
    heuristic: Any,
) -> int:
    """Score the workspace's first state. The window is the mover's, the score the first player's.

    The game's four kernels take `tables` last. `status` gives one state's mover and its result,
    which is NaN if it is open. The others are those of the Game contract, on batches.

    It keeps its own stack, as a kernel that takes kernels cannot call itself.
    """
    states, untried, frames, bounds, nodes_left = workspace
    ply = 0
    action = np.zeros(1, np.int64)
    while True:
        nodes_left[0] -= 1
        if nodes_left[0] < 0:
            return 0
        player, result = status(states[ply], tables)
        sign = 1 - 2 * int(player)
        depth_left = depth if depth == EXACT else depth - ply
        if not np.isnan(result):
            known = True
            score = WIN * int(result) * sign
        elif depth_left == 0:
            known = True
            score = heuristic(states[ply : ply + 1], tables)[0]
        else:
            _open_frame(frames, ply, sign, alpha, beta)
            known, score = _look_up(frames[ply], states[ply], depth_left, bounds)
        if known:
            ply, score = _return_to_open_frame(workspace, ply, sign * score)
        else:
            moves = survey(states[ply : ply + 1], tables)[1]
            for move in range(moves.shape[1]):
                untried[ply, move] = moves[0, move]
        if ply < 0:
            return score
        action[0] = _take_move(frames[ply], untried[ply])
        child = step(states[ply : ply + 1], action, tables)
        ply += 1
        for index in range(child.shape[1]):
            states[ply, index] = child[0, index]


@bare_kernel
def _open_frame(frames: Array, ply: int, sign: int, alpha: int, beta: int) -> None:
    """`alpha` and `beta` are the root's. Any other window follows from the frame before."""
    frame = frames[ply]
    if ply:
        parent = frames[ply - 1]
        alpha, beta = _farther(max(parent.alpha, parent.best)), _farther(parent.beta)
        if parent.sign != sign:
            alpha, beta = -beta, -alpha
    frame.alpha = alpha
    frame.beta = beta
    frame.best = -WIN
    frame.sign = sign


@bare_kernel
def _look_up(frame: Any, state: Array, depth: int, bounds: Array) -> tuple[bool, int]:
    """Give a frame its key and its bounds. Tell whether those answer it, and with which score."""
    key = np.uint64(depth)
    for number in state:
        key = (key + np.uint64(number)) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    frame.key = key
    frame.low = 1 - WIN
    frame.high = WIN - 1
    slot = bounds[key % np.uint64(len(bounds))]
    if slot.key == key:
        frame.low, frame.high = slot.low, slot.high
    if frame.low >= frame.beta or frame.low == frame.high:
        return True, frame.low
    return frame.high <= frame.alpha, frame.high


@bare_kernel
def _return_to_open_frame(workspace: Workspace, ply: int, score: int) -> tuple[int, int]:
    """Pass the first player's `score` at `ply` up, to the first frame that has moves to search.

    Return that frame's ply. Past the root that is -1, and comes with the root's score.
    """
    _, untried, frames, bounds, _ = workspace
    while ply:
        ply -= 1
        frame = frames[ply]
        frame.best = max(frame.best, _nearer(frame.sign * score))
        if frame.best >= min(frame.beta, frame.high):
            frame.killer = frame.action
        elif _first_untried(untried[ply]) >= 0:
            return ply, 0
        slot = bounds[frame.key % np.uint64(len(bounds))]
        slot.key = frame.key
        slot.low = frame.best if frame.best > frame.alpha else frame.low
        slot.high = frame.best if frame.best < frame.beta else frame.high
        score = frame.sign * frame.best
    return -1, score


@bare_kernel
def _take_move(frame: Any, untried: Array) -> int:
    """Try the killer first, as what refuted one move often refutes the next."""
    frame.action = frame.killer if untried[frame.killer] else _first_untried(untried)
    untried[frame.action] = False
    return frame.action


@bare_kernel
def _first_untried(untried: Array) -> int:
    for action in range(len(untried)):
        if untried[action]:
            return action
    return -1
