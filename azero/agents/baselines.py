"""The players that have learned nothing, and which of them a game can afford."""

import numpy as np

from azero.agents.agent import Agent, Analysis, ChoosingAgent, History, evenly
from azero.agents.network import analysis_by_search
from azero.base.arrays import Array, Rng
from azero.games.abilities import Environment, simulator_of
from azero.games.catalog import make_solver
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.games.minimax import EXACT, WIN, OutOfReachError, Solver
from azero.games.positions import pick, random_ends
from azero.games.rules import seats_from
from azero.search.game_model import GameModel, model_of
from azero.search.search import Search
from azero.search.settings import SearchConfig


class RandomAgent(ChoosingAgent):
    """Plays a uniformly random legal move."""

    def equal_moves(self, game: Game, states: Array) -> Array:
        return game.survey(states).moves


class RulesAgent(ChoosingAgent):
    """Follows the game's rules of thumb. If `ordered`, ties go by reading order."""

    def __init__(self, ordered: bool = False) -> None:
        self.ordered = ordered

    def equal_moves(self, game: Game, states: Array) -> Array:
        moves = game.rule_moves(states)
        return moves & (moves.cumsum(axis=1) == 1) if self.ordered else moves


_SCANS_PER_EVALUATION = 200
"""A solver looks at about this many cells in the time that a small network evaluates one."""


class MinimaxAgent(ChoosingAgent):
    """Plays perfectly, or by alpha-beta to a depth. It wins soonest and loses latest."""

    def __init__(self, depth: int = EXACT) -> None:
        self.depth = depth
        self._solver: Solver | None = None

    def equal_moves(self, game: Game, states: Array) -> Array:
        return self._solve(game, states)[1]

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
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


class MctsAgent(Agent):
    """Plays the most visited move after `rollouts` simulations. Ties fall at random."""

    repeatable = False

    def __init__(self, rollouts: int) -> None:
        no_aids = {"solver": False, "forced_moves": False, "cache": False}
        self.config = SearchConfig.parse({"name": "uct", "simulations": rollouts, **no_aids})

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        self.work += self.config.simulations * len(states) * game.board.cells
        return Search(self._model(game, rng), self.config).run(states).actions

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        return analysis_by_search(game, Search(self._model(game, rng), self.config), states)

    def _model(self, game: Game, rng: Rng) -> GameModel:
        return model_of(game, _RolloutEvaluator(game, rng), self.config)


class _RolloutEvaluator:
    """Values a state by one random game from it, and orders its moves at random."""

    def __init__(self, game: Game, rng: Rng) -> None:
        self.game = simulator_of(game)
        self.rng = rng
        self.value_scale = 1.0
        if game.has_returns and game.return_scale == 1:
            self.value_scale = cost_of(game).largest_return or 1.0

    def __call__(self, states: Array) -> tuple[Array, Array]:
        game = self.game
        logits = self.rng.random((len(states), game.actions), np.float32)
        gains = game.returns_batch(random_ends(game, states, self.rng)) - game.returns_batch(states)
        in_turn = seats_from(game, game.survey(states).player)
        scale = np.float32(game.return_scale * self.value_scale)
        values = np.take_along_axis(gains, in_turn, axis=1) / scale
        return logits, values if game.other_values else values[:, 0]


_SECONDS_PER_GAME = 0.3
"""A probe or a gate plays about fifty games against each."""


def baselines_for(game: Game) -> list[str]:
    """Return `rules` and minimax, which is exact if that is quick, and else two plies deep.

    One that would take too long is left out. If none is left, `random` stands in.
    """
    if game.solvable:
        return ["rules", "minimax"]
    if isinstance(game, Environment):
        return ["random"]
    searchable = game.is_duel and not game.steps_slowly
    wanted = ["rules", "minimax:2"] if searchable else ["rules"]
    affordable = [spec for spec in wanted if cost_of(game).baseline(spec) <= _SECONDS_PER_GAME]
    return affordable or ["random"]


def random_and_baselines(game: Game) -> list[str]:
    """Return the opponents of a table that shows how strong one player is."""
    return list(dict.fromkeys(["random", *baselines_for(game)]))
