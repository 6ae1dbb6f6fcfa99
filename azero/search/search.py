"""Search many positions in lockstep, with one call of the model per simulation."""

import time
from dataclasses import replace

import numpy as np

from azero.base import cancel
from azero.base.arrays import Array, Rng
from azero.base.parts import make_part, require, require_array
from azero.search.model import Model
from azero.search.node import Roots
from azero.search.result import SearchResult, conclude
from azero.search.rules.rule import Rule, find_leaves
from azero.search.settings import SearchConfig, rule_class
from azero.search.simulation import back_up
from azero.search.tree import EDGE, expand, new_forest

MAX_EDGES = 2**24
"""Moves held in trees at once, at 12 bytes each. A larger batch is searched in parts."""


def make_rule(config: SearchConfig) -> Rule:
    return make_part(config, rule_class(config.name), config, Rule)


class Search:
    """Monte Carlo tree search on one model, by one rule."""

    def __init__(self, model: Model, config: SearchConfig, rule: Rule | None = None) -> None:
        self.model = model
        self.config = config
        self.rule = rule or make_rule(config)
        self.simulations = 0
        """Simulations made so far."""
        self.nanoseconds = 0
        """Time spent in `run`."""
        self.searched = 0
        """Roots so far that took every simulation, as no proof or forced move cut them short."""

    def run(
        self,
        states: Array,
        simulations: Array | int | None = None,
        rng: Rng | None = None,
        thorough: bool = False,
    ) -> SearchResult:
        """Search unfinished states. With `rng`, the rule adds the noise of self-play.

        An only move gets a single simulation, to learn its value, unless the search is `thorough`.
        """
        wanted = self.config.simulations if simulations is None else simulations
        budgets = np.broadcast_to(wanted, len(states))
        room = int(budgets.max())
        size = self._roots_at_once(states, room)
        if size < len(states):
            parts = [slice(start, start + size) for start in range(0, len(states), size)]
            results = (self._run(states[rows], budgets[rows], rng, thorough) for rows in parts)
            return SearchResult.join([replace(part, roots=()) for part in results])
        return self._run(states, budgets, rng, thorough)

    def _run(self, states: Array, budgets: Array, rng: Rng | None, thorough: bool) -> SearchResult:
        began = time.perf_counter_ns()
        trees = Trees(self, states, budgets, rng, thorough)
        while trees.simulate(self.config.leaves):
            pass
        made = trees.visits() - 1
        self.simulations += int(made.sum())
        self.searched += int((made >= budgets).sum())
        result = trees.conclude(rng)
        self.nanoseconds += time.perf_counter_ns() - began
        return result

    def _roots_at_once(self, states: Array, room: int) -> int:
        state = self.model.node_bytes // EDGE.itemsize
        if len(states) * (room + 1) * (self.model.actions + state) <= MAX_EDGES:
            return len(states)
        return max(1, MAX_EDGES // ((room + 1) * (self.model.most_moves(states) + state)))


class Trees:
    """The trees of one batch, as they grow."""

    def __init__(
        self, search: Search, states: Array, budgets: Array, rng: Rng | None, thorough: bool
    ) -> None:
        self.model = search.model
        self.config = search.config
        self.rule = search.rule
        roots = self.model.root(states)
        room = int(budgets.max())
        if rng is not None:
            roots = self.model.roll(roots, rng)
        legal = roots.actions >= 0
        if self.config.forced_moves and not thorough:
            budgets = np.where(legal.sum(axis=1) == 1, 1, budgets)
        forest = new_forest(roots, budgets, room, self.model, self.config.solver)
        self.states = np.empty((len(forest.nodes), *roots.states.shape[1:]), roots.states.dtype)
        self.states[forest.roots] = roots.states
        self.forest = expand(forest, forest.roots, roots, self.config.softening)
        back_up(self.forest, forest.roots)
        self._prepare(legal, rng)

    def simulate(self, per_tree: int) -> bool:
        """Add leaves to the unfinished trees, with one model call. Tell if there were any."""
        cancel.check()
        leaves = find_leaves(self.rule, self.forest, self.states, per_tree)
        if not len(leaves):
            return False
        nodes = self.forest.nodes
        before = self.states.take(nodes["parent"][leaves], 0)
        expansion = self.model.step(before, nodes["action"][leaves].astype(np.int64))
        self.states[leaves] = expansion.states
        self.forest = expand(self.forest, leaves, expansion, self.config.softening)
        back_up(self.forest, leaves)
        return True

    def visits(self) -> Array:
        return self.forest.nodes["visits"][self.forest.roots]

    def conclude(self, rng: Rng | None) -> SearchResult:
        return conclude(self.rule, self.forest, self.states, self._priors, rng)

    def _prepare(self, legal: Array, rng: Rng | None) -> None:
        """Let the rule change the roots' priors, and give their moves logits."""
        edges = self.forest.edges[: self.forest.edges_used]
        self._priors = edges["prior"].copy()
        table = np.zeros(legal.shape, np.float32)
        table[legal] = self._priors
        prepared = self.rule.prepare(table, Roots(self.forest, self.states), rng)
        priors, logits = require_array(prepared, (2, *legal.shape), self.rule, "prepare")
        require((priors[legal] >= 0).all(), self.rule, "prepare", "return priors of at least 0")
        edges["prior"] = np.maximum(priors[legal], 1e-30)  # a prior of 0 marks padding
        self.forest.root_notes[:, 0] = logits[legal]
