"""`minimax` and `minimax:D`."""

import numpy as np

from azero.agents.agent import Analysis, ChoosingAgent, evenly
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.minimax import EXACT, WIN, OutOfReachError, Solver
from azero.games.playouts import pick

_SCANS_PER_EVALUATION = 200
"""A solver looks at about this many cells in the time that a small network evaluates one."""


class MinimaxAgent(ChoosingAgent):
    """Plays perfectly, or by alpha-beta to a depth. It wins soonest and loses latest."""

    def __init__(self, depth: int = EXACT) -> None:
        self.depth = depth
        self._solver: Solver | None = None

    def equal_moves(self, game: Game, states: Array) -> Array:
        return self._solve(game, states)[1]

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        scores, moves = self._solve(game, states)
        actions = pick(moves, rng)
        # Short of a proof, a heuristic score is squeezed to stay well inside (-1, 1).
        values = np.where(abs(scores) > WIN // 2, np.sign(scores), 0.9 * np.tanh(scores / 500))
        line = self._line(game, states, actions, rng) if len(states) == 1 else []
        return Analysis(actions, evenly(moves), values, line)

    def close(self) -> None:
        self._solver = None

    def _solve(self, game: Game, states: Array) -> tuple[Array, Array]:
        if self._solver is None or self._solver.game is not game:
            self._solver = make_solver(game, self.depth)
        before = self._solver.work
        answer = self._solver.best_moves(states)
        self.work += (self._solver.work - before) // _SCANS_PER_EVALUATION
        return answer

    def _line(self, game: Game, state: Array, action: Array, rng: Rng) -> list[int]:
        line = [int(action[0])]
        while len(line) < min(self.depth, 12):
            state = game.step_batch(state, action)
            if not game.survey(state).open[0]:
                break
            try:
                action = self.act(game, state, rng)
            except OutOfReachError:
                break
            line.append(int(action[0]))
        return line
