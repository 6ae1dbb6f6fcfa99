"""Search many positions in lockstep, with one call of the model per simulation."""

import copy
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from azero.base import cancel
from azero.base.arrays import Array, Rng
from azero.base.errors import InputError
from azero.base.parts import make_part, require, require_array
from azero.search.kept import graft
from azero.search.model import Expansion, Model
from azero.search.node import Grown, Node, Roots
from azero.search.result import SearchResult, conclude
from azero.search.rules.calling import apply_assessment, apply_backup, find_leaves, layout_of
from azero.search.rules.rule import Rule
from azero.search.settings import SearchConfig, rule_class
from azero.search.simulation import Scratch, back_up
from azero.search.tree import EDGE, LOGIT, expand, new_forest, new_moves

MAX_EDGES = 2**24
"""Moves held in trees at once, at 12 bytes each. A larger batch is searched in parts."""
_MOST_LEAVES = 16
_BUDGET_PER_LEAF, _VISITS_PER_LEAF = 48, 4
"""Leaves that wait together distort only a small search, and the start of any."""

Kept = Sequence[Node | None]
"""For each root, the node of an earlier search that has its state. It may be empty."""


def make_rule(config: SearchConfig) -> Rule:
    rule = make_part(config, rule_class(config.name), config, Rule)
    layout_of(rule)  # it checks the rule's names
    return rule


class Search:
    """Monte Carlo tree search on one model, by one rule."""

    def __init__(self, model: Model, config: SearchConfig, rule: Rule | None = None) -> None:
        self.model = model
        self.config = config
        self.rule = rule or make_rule(config)
        self.layout = layout_of(self.rule)
        self.counts = Counter[str]()
        """So far: the `simulations`, the `search_ns` spent in `run`, and as `searched` the roots
        that took every simulation, as no proof or forced move cut them short."""
        if missing := sorted(set(self.rule.network_outputs) - set(model.outputs)):
            raise InputError(
                f"{type(self.rule).__name__} needs the output {missing[0]}, which a learned model "
                "or a network for other rules cannot give. Use another rule or player."
            )

    def on(self, model: Model) -> "Search":
        """Return the same search on another model. Both add to the same `counts`."""
        other = copy.copy(self)
        other.model = model
        return other

    def run(
        self,
        states: Array,
        simulations: Array | int | None = None,
        rng: Rng | None = None,
        thorough: bool = False,
        kept: Kept = (),
    ) -> SearchResult:
        """Search unfinished states. With `rng`, the rule adds the noise of self-play.

        An only move gets a single simulation, to learn its value, unless the search is `thorough`.
        """
        wanted = self.config.simulations if simulations is None else simulations
        budgets = np.broadcast_to(wanted, len(states))
        size = self._roots_at_once(states, int(budgets.max()))
        if size >= len(states):
            return self._run(states, budgets, rng, thorough, kept)
        results = []
        for start in range(0, len(states), size):
            rows = slice(start, start + size)
            part = self._run(states[rows], budgets[rows], rng, thorough, kept[rows])
            results.append(replace(part, roots=()))
        return SearchResult.join(results)

    def _run(
        self, states: Array, budgets: Array, rng: Rng | None, thorough: bool, kept: Kept
    ) -> SearchResult:
        began = time.perf_counter_ns()
        trees = Trees(self, states, budgets, rng, thorough, kept)
        while trees.simulate():
            pass
        self.counts["simulations"] += int(trees.new_simulations().sum())
        self.counts["searched"] += int((trees.visits() > budgets).sum())
        result = trees.conclude(rng)
        self.counts["search_ns"] += time.perf_counter_ns() - began
        return result

    def _roots_at_once(self, states: Array, room: int) -> int:
        state = self.model.node_bytes // EDGE.itemsize
        if len(states) * (room + 1) * (self.model.actions + state) <= MAX_EDGES:
            return len(states)
        return max(1, MAX_EDGES // ((room + 1) * (self.model.most_moves(states) + state)))


class Trees:
    """The trees of one batch, as they grow."""

    def __init__(
        self,
        search: Search,
        states: Array,
        budgets: Array,
        rng: Rng | None,
        thorough: bool,
        kept: Kept = (),
    ) -> None:
        self.model = search.model
        self.config = search.config
        self.rule = search.rule
        self.layout = search.layout
        roots = self.model.root(states)
        if rng is not None:
            roots = self.model.roll(roots, rng)
        legal = roots.actions >= 0
        if self.config.forced_moves and not thorough:
            budgets = np.where(legal.sum(axis=1) == 1, 1, budgets)
        kept = [node if _fits(node, roots, row) else None for row, node in enumerate(kept)]
        if any(kept):
            made = np.array([node.visits - 1 if node else 0 for node in kept])
            budgets = np.maximum(budgets, made) if self.config.count_kept else budgets + made
        solver = self.config.solver
        self.forest = new_forest(roots, budgets, self.model, solver, self.layout)
        shape = len(self.forest.nodes), *roots.states.shape[1:]
        self.states = np.empty(shape, roots.states.dtype)
        self._room = new_moves((0,), ())
        self._expand(self.forest.roots, roots)
        back_up(self.forest, self.forest.roots)
        self.forest = graft(self.grown, kept)
        self._prepare(legal, rng)

    @property
    def grown(self) -> Grown:
        statistics, model = self.layout.statistics, self.model
        return Grown(self.forest, self.states, statistics, model.value_scale, model.is_sure)

    def simulate(self) -> bool:
        """Add leaves to the unfinished trees, with one model call. Tell if there were any."""
        cancel.check()
        leaves = find_leaves(self.rule, self.grown, self._scratch(), self._leaves_per_tree())
        if not len(leaves):
            return False
        nodes = self.forest.nodes
        new = leaves[~nodes["proven"][leaves]] if self.layout.own_backup else leaves
        if len(new):
            before = self.states.take(nodes["parent"][new], 0)
            self._expand(new, self.model.step(before, nodes["action"][new].astype(np.int64)))
        back_up(self.forest, leaves)
        if self.layout.own_backup:
            apply_backup(self.rule, self.grown, self._scratch(), leaves)
        return True

    def cut_to(self, simulations: int) -> None:
        """Let no tree make more than so many new simulations."""
        budgets = self.forest.budgets
        budgets[:] = np.minimum(budgets, self.forest.kept.astype(np.int64) + simulations)

    def visits(self) -> Array:
        return self.forest.nodes["visits"][self.forest.roots]

    def new_simulations(self) -> Array:
        """Return those of each tree that this search has made itself."""
        return self.visits() - 1 - self.forest.kept

    def conclude(self, rng: Rng | None) -> SearchResult:
        return conclude(self.rule, self.grown, self._priors, rng)

    def _leaves_per_tree(self) -> int:
        """Where few games are searched, fill the network's batch with more leaves of each."""
        if self.config.leaves:
            return self.config.leaves
        most = _MOST_LEAVES * self.model.threads // len(self.forest.roots)
        if most <= 1:
            return 1
        by_budget = int(self.forest.budgets.max()) // _BUDGET_PER_LEAF
        by_visits = 1 + int(self.visits().max()) // _VISITS_PER_LEAF
        return max(1, min(most, by_budget, by_visits))

    def _scratch(self) -> Scratch:
        if len(self._room[0]) < self.forest.most_moves:
            read = self.layout.own_select or self.layout.own_backup  # else spare a compilation
            statistics = self.layout.statistics if read else ()
            self._room = new_moves((self.forest.most_moves,), statistics)
        return self._room

    def _expand(self, leaves: Array, expansion: Expansion) -> None:
        self.states[leaves] = expansion.states
        self.forest = expand(self.forest, leaves, expansion, self.config.softening)
        apply_assessment(self.rule, self.model, self.grown, leaves, expansion)

    def _prepare(self, legal: Array, rng: Rng | None) -> None:
        """Let the rule change the roots' priors, and give their moves logits."""
        edges = self.forest.edges[: len(self.forest.root_notes)]
        self._priors = edges["prior"].copy()
        table = np.zeros(legal.shape, np.float32)
        table[legal] = self._priors
        prepared = self.rule.prepare(table, Roots(self.grown), rng)
        priors, logits = require_array(prepared, (2, *legal.shape), self.rule, "prepare")
        require((priors[legal] >= 0).all(), self.rule, "prepare", "return priors of at least 0")
        edges["prior"] = np.maximum(priors[legal], 1e-30)  # a prior of 0 marks padding
        self.forest.root_notes[:, LOGIT] = logits[legal]


def _fits(node: Node | None, roots: Expansion, row: int) -> bool:
    """Tell whether an earlier node can serve as a root. One whose dice have fallen cannot."""
    if node is None or node.mover != roots.mover[row] or roots.exact[row]:
        return False
    actions = roots.actions[row]
    return np.array_equal(node.moves.action, actions[actions >= 0])
