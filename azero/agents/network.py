"""A checkpoint as a player, with search or without."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from azero.agents.agent import Agent, Analysis, History, greedy, one_hot
from azero.agents.settings import describe_search
from azero.base.arrays import Array, Rng
from azero.base.catalog import DEFAULT_LEARNER
from azero.games.abilities import Variants
from azero.games.game import Game
from azero.inference.evaluator import Evaluator, NetworkEvaluator
from azero.inference.load import int8_pays, load_for_play
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.search.game_model import GameModel, model_of
from azero.search.kept import KeptTrees
from azero.search.node import Node, Roots
from azero.search.result import SearchResult, best_line
from azero.search.search import Search, Trees, make_rule
from azero.search.settings import PlayRules, SearchConfig, SearchRules
from azero.search.timed import keep_searching, open_ended, search_until

if TYPE_CHECKING:
    from torch import nn


QUANTISE_FROM = 400
"""Simulations. A shorter search makes small batches, for which 8 bits gain little."""
_ODD_BATCH = 9
"""It needs both of a convolution's kernels: the one for whole blocks, and the one for the rest."""


class _Loaded(NamedTuple):
    game: Game
    search: Search
    evaluator: NetworkEvaluator
    kept: KeptTrees


class NetworkAgent(Agent):
    """Searches with the network. With 0 simulations it plays the network's best legal move."""

    def __init__(
        self, checkpoint: Checkpoint, simulations: int, rules: PlayRules, device: str = "cpu"
    ) -> None:
        self.checkpoint, self.simulations = checkpoint, simulations
        self.rules, self.device = rules, device
        self._loaded: dict[bool, _Loaded] = {}
        """By whether it searches by the clock."""
        self._ahead: tuple[Node | None, int] = None, 0
        """The node after its last move by the clock, and its own seat."""

    def __getstate__(self) -> dict[str, Any]:
        """A copy builds its own search, so it knows nothing of this one's games."""
        return vars(self) | {"_loaded": {}, "_ahead": (None, 0)}

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        if not (self.simulations and self.rules.keep_tree):
            return self._act_afresh(game, states)
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        _, search, _, kept = self._load(game)
        result = search.run(states, kept=kept.recall(states))
        kept.remember(result, result.actions)
        return result.actions

    def choices(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        return one_hot(self._act_afresh(game, states), game)

    def act_by(
        self, deadline: float, game: Game, states: Array, rng: Rng, history: History = None
    ) -> Array:
        if not self.simulations:
            return self.act(game, states, rng)
        _, search, _, kept = self._load(game, timed=True)
        trees = open_ended(search, states, thorough=False, kept=kept.recall(states))
        self._ahead = None, 0
        if trees.forest.budgets.max() > 1:  # past a forced move, the old tree is still of use
            kept.clear()
        result = search_until(trees, deadline)
        if self.rules.keep_tree:
            kept.remember(result, result.actions)
            self._ahead = result.roots[0].child(result.actions[0]), result.roots[0].mover
        return result.actions

    def open_search(
        self, game: Game, state: Array, timed: bool, thorough: bool, allowed: Sequence[int] = ()
    ) -> Trees:
        """Begin a search that the caller drives, among the `allowed` moves if any are listed.

        It has room for its simulations, or if it is `timed` for as many as fit.
        """
        _, search, _, kept = self._load(game, timed)
        nodes = kept.recall(state[None])
        kept.clear()
        if allowed:
            assert isinstance(search.model, GameModel)
            search = search.on(search.model.starting_with(allowed))
        if timed:
            return open_ended(search, state[None], thorough, nodes)
        return Trees(search, state[None], np.array([self.simulations]), None, thorough, nodes)

    def keep(self, game: Game, result: SearchResult, timed: bool) -> None:
        """Let the next `open_search` go on below the move of this one."""
        if self.rules.keep_tree:
            self._load(game, timed).kept.remember(result, result.actions)

    def ponder(self, game: Game, stop: threading.Event) -> None:
        """After a move by the clock, search on from there, until `stop` or a full tree."""
        (node, seat), self._ahead = self._ahead, (None, 0)
        if node is None or node.proven or node.visits < 2:
            return
        _, search, _, kept = self._load(game, timed=True)
        trees = open_ended(search, node.state[None], thorough=True, kept=[node])
        del node  # with it goes the old tree
        kept.clear()
        while not stop.is_set() and trees.simulate():
            pass
        kept.remember_below([(Roots(trees.grown)[0], seat)])

    def warm_up(self, game: Game, timed: bool) -> None:
        """Load and compile all that its moves need, by the clock or else by their count."""
        _, search, evaluator, _ = self._load(game, timed)
        start = game.start_batch(1)
        evaluator(game.start_batch(_ODD_BATCH))
        if self.simulations:
            root = search.run(start, 2, thorough=True).roots[0]
            KeptTrees(1).remember_below([(root, root.mover)])
            search.run(start, 3, kept=[root])

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        _, search, evaluator, _ = self._load(game)
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        if self.simulations:
            analysis = analysis_by_search(game, search, states)
        else:
            analysis = self._without_search(game, states)
        if self.simulations and search.config.score_weight_in(game):
            chances = self._search_to_win(game).run(states, thorough=True).values
            analysis = replace(analysis, values=chances)
        return replace(analysis, count=evaluator.foreseen_count(states))

    def deepen(self, game: Game, state: Array, seconds: float) -> Iterator[Node]:
        """Search one state until its tree is full, and yield the root every so many `seconds`.

        Its values are chances of winning, whatever the score.
        """
        trees = open_ended(self._search_to_win(game), state.reshape(1, -1), thorough=True)
        for result in keep_searching(trees, seconds):
            yield result.roots[0]

    def line_after(self, game: Game, state: Array, root: Node, action: int) -> list[int]:
        """Return the play that one of its trees expects, starting with `action`."""
        return best_line(game, self.rules, state, root, action)

    def tree(self, game: Game, state: Array) -> Node:
        """Search one state as `analyze` does, and return the root of its tree."""
        return self._load(game).search.run(state.reshape(1, -1), thorough=True).roots[0]

    @staticmethod
    def describe(rules: SearchRules, simulations: int, game: Game) -> str:
        return describe_search(rules, simulations, game)

    @staticmethod
    def new_network(config: NetConfig, game: Game, seed: int) -> "nn.Module":
        from azero.net.networks import new_network

        return new_network(config, game, seed)

    def module(self, game: Game) -> "nn.Module":
        """Return a copy of its network, on the CPU and in eval mode."""
        from azero.net.networks import load_weights

        network = self.new_network(self.checkpoint.network, game, seed=0)
        return load_weights(network, self.checkpoint.weights).eval()

    def close(self) -> None:
        self._loaded = {}
        self._ahead = None, 0

    def make_search(
        self, game: Game, config: SearchConfig, quantise: bool
    ) -> tuple[Search, NetworkEvaluator]:
        rule = make_rule(config)
        evaluator = load_for_play(
            self.checkpoint,
            game,
            self.device,
            rule.network_outputs,
            quantise=quantise,
            threads=self.rules.threads,
            forced_moves=config.forces_moves_in(game),
        )
        model = model_of(game, self._adapted(game, evaluator), config)
        return Search(model, config, rule), evaluator

    def _act_afresh(self, game: Game, states: Array) -> Array:
        self.work += (self.simulations + 1) * len(states) * game.board.cells
        if not self.simulations:
            return self._without_search(game, states).actions
        return self._load(game).search.run(states).actions

    def _adapted(self, game: Game, evaluator: NetworkEvaluator) -> Evaluator:
        if not isinstance(game, Variants):
            return evaluator
        return game.adapt_evaluator(evaluator, self.checkpoint.about.game.arguments)

    def _without_search(self, game: Game, states: Array) -> Analysis:
        evaluator = self._load(game).evaluator
        logits, values = self._adapted(game, evaluator)(states)
        return greedy(game, states, logits, values * evaluator.value_scale)

    def _search_to_win(self, game: Game) -> Search:
        """Return its search, but with values that the size of a lead does not enter."""
        _, search, evaluator, _ = self._load(game)
        if not search.config.score_weight_in(game):
            return search
        config = search.config.changed(score_weight=0.0)
        return Search(model_of(game, self._adapted(game, evaluator), config), config)

    def _learned_count(self, game: Game) -> bool:
        """Only AlphaZero teaches the final count, though another learner's network may have one."""
        about = self.checkpoint.about
        has_count = self.checkpoint.network.counts(game)
        return about.learner == DEFAULT_LEARNER and has_count and about.learned_count

    def _load(self, game: Game, timed: bool = False) -> _Loaded:
        if timed not in self._loaded or self._loaded[timed].game is not game:
            config = self.rules.config_for(max(1, self.simulations), self._learned_count(game))
            quantise = self.rules.quantise
            if quantise is None:
                long = self.simulations >= QUANTISE_FROM or (timed and self.simulations > 0)
                quantise = long and int8_pays(self.checkpoint.network, self.device, game)
            search, evaluator = self.make_search(game, config, quantise)
            # In a match of many games at once, it has its turn in each once in a round of seats.
            self._loaded[timed] = _Loaded(game, search, evaluator, KeptTrees(game.seats))
        return self._loaded[timed]


def analysis_by_search(game: Game, search: Search, states: Array) -> Analysis:
    """Search even forced moves in full. A single state also gets its best line."""
    result = search.run(states, thorough=True)
    line = []
    if len(states) == 1:
        line = best_line(game, search.config, states[0], result.roots[0], int(result.actions[0]))
    return Analysis(result.actions, result.dense_policy(game.actions), result.values, line)
