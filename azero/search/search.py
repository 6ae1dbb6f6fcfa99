"""Search many positions in lockstep, with one evaluator call per simulation step."""

import time
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game, Survey
from azero.games.playouts import pick
from azero.net.cache import CachedEvaluator
from azero.net.evaluator import Evaluator
from azero.search import select, tree
from azero.search.config import MAX_SIMULATIONS, SearchConfig

_MAX_EDGES = 2**24
"""Moves held in trees at once, at 8 bytes each. A larger batch is searched in parts."""
_CLOCKED_EDGES = 2**23
"""The same under a clock. It keeps an engine within the 350 MB that Gomocup allows."""
_CLOCKED_LEAVES, _VISITS_PER_LEAF = 16, 32
"""Under a clock, the leaves per call rise with the tree: virtual loss distorts only a small one."""


class SearchResult(NamedTuple):
    """What a search concludes about B unfinished states."""

    actions: Array
    """int64[B]: the move to play."""
    policy: Array
    """float32[B, actions]: the improved policy, which is the training target."""
    values: Array
    """float32[B]: the value for the player to move."""


class Search:
    """Monte Carlo tree search on one game, with one evaluator."""

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchConfig) -> None:
        self.game, self.config = game, config
        self.evaluator = CachedEvaluator(evaluator, game) if config.cache else evaluator
        self.simulations = 0
        """Simulations made so far."""
        self.searched = 0
        """Roots so far that took every simulation, as no proof or forced move cut them short."""
        self._survey = game.tactics if config.forced_moves else game.survey
        kind = {"gumbel": select.GUMBEL, "puct": select.PUCT, "uct": select.UCT}[config.name]
        self._rule = select.Rule(kind, *(getattr(config, key) for key in select.Rule._fields[1:]))

    def best(self, states: Array) -> SearchResult:
        """Search for the strongest moves, without any randomness."""
        return self._in_parts(states, None)

    def best_by(self, deadline: float, states: Array) -> SearchResult:
        """Like `best`, but search until `time.monotonic()` is `deadline`, or the trees are full.

        The budget is always what the pace so far would reach by then. So sequential halving ends
        on time, and the last network call is no larger than the time left allows.
        """
        began, count = time.monotonic(), len(states)
        room = min(MAX_SIMULATIONS, max(1, _CLOCKED_EDGES // (count * self.game.actions) - 1))
        forest, nodes = self._plant(states, room, None, thorough=False)
        most, visits = forest.budget.copy(), forest.visits[:: room + 1]
        while (now := time.monotonic()) < deadline:
            pace = (deadline - began) / max(now - began, 1e-6)
            forest.budget[:] = np.minimum(most, visits * pace)
            leaves = min(_CLOCKED_LEAVES, 1 + int(visits.max()) // _VISITS_PER_LEAF)
            if not self._simulate(forest, nodes, max(leaves, self.config.leaves)):
                break
        self.simulations += int(visits.sum()) - count
        return SearchResult(*select.conclude(forest, self._rule))

    def explore(self, states: Array, plies: Array, rng: Rng) -> SearchResult:
        """Search as self-play does, with noise at the root. `plies` counts each game's moves."""
        result = self._in_parts(states, rng)
        if self.config.name != "gumbel":
            early = plies < self.config.sample_plies
            result.actions[early] = pick(result.policy[early], rng)
        return result

    def analyze(self, states: Array) -> tuple[Array, Array, Array, list[int]]:
        """Like `best`, but search forced moves in full too. Add the best line of a single state."""
        if len(states) > 1:
            return *self._in_parts(states, None, thorough=True), []
        forest = self._grow(states, None, thorough=True)
        actions, policy, values = select.conclude(forest, self._rule)
        return actions, policy, values, self._best_line(forest, states, int(actions[0]))

    def _in_parts(self, states: Array, rng: Rng | None, thorough: bool = False) -> SearchResult:
        size = max(1, _MAX_EDGES // ((self.config.simulations + 1) * self.game.actions))
        parts = [
            select.conclude(self._grow(states[start : start + size], rng, thorough), self._rule)
            for start in range(0, len(states), size)
        ]
        return SearchResult(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def _grow(self, roots: Array, rng: Rng | None, thorough: bool) -> tree.Forest:
        forest, states = self._plant(roots, self.config.simulations, rng, thorough)
        while self._simulate(forest, states, self.config.leaves):
            pass
        visits = forest.visits[:: self.config.simulations + 1]
        self.simulations += int(visits.sum()) - len(roots)
        self.searched += int((visits > self.config.simulations).sum())
        return forest

    def _plant(
        self, roots: Array, simulations: int, rng: Rng | None, thorough: bool
    ) -> tuple[tree.Forest, Array]:
        """Return trees whose roots are evaluated, and room for the state of every node."""
        forest = tree.new_forest(len(roots), simulations, self.game.actions)
        states = np.empty((len(forest.parent), roots.shape[1]), roots.dtype)
        top = np.arange(len(roots)) * (simulations + 1)
        states[top], survey = roots, self._survey(roots)
        self._evaluate(forest, top, roots, survey)
        self._prepare_roots(forest, top, survey.moves, rng)
        if not thorough:
            forest.budget[self._only_moves(survey)] = 1  # enough to learn its value
        return forest, states

    def _simulate(self, forest: tree.Forest, states: Array, per_tree: int) -> bool:
        """Add leaves to the unfinished trees, with one network call. Tell if there were any."""
        leaves, actions = select.select(forest, self._rule, per_tree)
        if not len(leaves):
            return False
        reached, survey = self._advance(states[forest.parent[leaves]], actions)
        states[leaves] = reached
        self._evaluate(forest, leaves, reached, survey)
        return True

    def _advance(self, states: Array, actions: Array) -> tuple[Array, Survey]:
        """Play `actions` and every only move that follows, so that those cost no node."""
        states = self.game.step_batch(states, actions)
        whole = part = self._survey(states)
        rows = np.arange(len(states))
        while (only := self._only_moves(part)).any():
            rows = rows[only]
            states[rows] = self.game.step_batch(states[rows], part.moves[only].argmax(axis=1))
            part = self._survey(states[rows])
            whole.player[rows], whole.moves[rows], whole.result[rows] = part
        return states, whole

    def _only_moves(self, survey: Survey) -> Array:
        return survey.open & (survey.moves.sum(axis=1) == 1) & self.config.forced_moves

    def _evaluate(self, forest: tree.Forest, nodes: Array, states: Array, survey: Survey) -> None:
        logits, values = self.evaluator(states[survey.open])
        tree.expand(forest, nodes, *survey, logits / self.config.softening, values)
        tree.back_up(forest, nodes, self.config.solver)

    def _prepare_roots(
        self, forest: tree.Forest, top: Array, moves: Array, rng: Rng | None
    ) -> None:
        """Set the roots' logits, and with `rng` add the noise that makes self-play explore."""
        config = self.config
        forest.root_logit[:] = np.log(forest.prior[top] + 1e-30)
        if rng is None:
            return
        forest.root_logit[:] += rng.gumbel(size=moves.shape)
        if config.name != "gumbel":
            alpha = config.noise_alpha or 10 / moves.sum(axis=1, keepdims=True)
            noise = (rng.gamma(alpha, size=moves.shape) + 1e-20) * moves
            noise *= config.noise_fraction / noise.sum(axis=1, keepdims=True)
            forest.prior[top] = (1 - config.noise_fraction) * forest.prior[top] + noise

    def _best_line(self, forest: tree.Forest, state: Array, action: int) -> list[int]:
        """Follow proven wins, else the most visits, and spell out the only moves between nodes."""
        line, node = [action], forest.child[0, action]
        while True:
            state = self.game.step_batch(state, np.array(line[-1:]))
            survey = self._survey(state)
            if not survey.moves.any() or survey.result[0] == 0:
                return line
            if self._only_moves(survey)[0] or not survey.open[0]:
                line.append(int(survey.moves.argmax()))
                continue
            children = forest.child[node]
            if not node or not children.any():
                return line
            sure = np.nan_to_num(forest.proven[children] * forest.sign[node])
            rank = forest.visits[children] + sure * (forest.budget[0] + 1)
            line.append(int(np.where(children > 0, rank, -np.inf).argmax()))
            node = children[line[-1]]
