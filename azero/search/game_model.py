"""The Model of AlphaZero: a game's own rules, and an evaluator for priors and values."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np

from azero.base.arrays import Array, Rng
from azero.games.abilities import Environment, is_cut_off, simulator_of
from azero.games.game import Game
from azero.games.listing import Listing
from azero.games.positions import roll
from azero.games.rules import seats_from
from azero.inference.evaluator import Evaluator, ForSearch, NetworkEvaluator, utility
from azero.search.cache import EvaluationCache, evaluate_moves, fill_seats
from azero.search.model import CHANCE, Expansion, Model
from azero.search.settings import SearchConfig, SearchRules

_MOST_DRAWS = 256
_SELFPLAY_SIMULATIONS_PER_DRAW = 4
_DOUBT = 2.0
"""In play, all moves but the network's favourite lose so many standard errors of their mean."""


class GameModel(Model):
    """With forced moves on, it heeds the game's tactics, and plays an only move within a step."""

    provable = True
    zero_sum = True
    _with_replies: Callable[[Array], Array] | None = None

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        self.game = game = simulator_of(game)
        self.evaluator = evaluator
        self.value_scale = getattr(evaluator, "value_scale", 1.0)
        self.actions = game.actions
        forced = config.forces_moves_in(game)
        self._listing = game.listed_tactics if forced else game.listing
        skips_moves = forced and game.discount_factor == 1
        self._settle = game.play_only_listed_moves if skips_moves else self._listing
        self._score_weight = config.score_weight_in(game)
        self._output_shapes: dict[str, tuple[int, ...]] = {}
        if isinstance(evaluator, NetworkEvaluator):
            self._output_shapes = evaluator.further_shapes
            self.threads = evaluator.threads
            evaluator = ForSearch(evaluator, self._score_weight)
        self.outputs = tuple(self._output_shapes)
        self._uncached = partial(evaluate_moves, evaluator, game)
        self._evaluate = EvaluationCache(evaluator, game) if config.cache else self._uncached

    def root(self, states: Array) -> Expansion:
        return self._describe(states, self._listing(states))

    def step(self, states: Array, actions: Array) -> Expansion:
        states = self.game.step_batch(states, actions)
        if self._with_replies:
            return self.root(self._with_replies(states))
        return self._describe(states, self._settle(states))

    def facing(self, with_replies: Callable[[Array], Array]) -> Self:
        """Return the model in which a step includes the replies of known opponents."""
        model = copy.copy(self)
        model._with_replies = with_replies
        model.provable = False
        return model

    def starting_with(self, actions: Sequence[int]) -> Self:
        """Return the model in which a root offers just these legal moves."""

        def listing(states: Array) -> Listing:
            listed = np.tile(np.array(actions, np.int32), (len(states), 1))
            return self.game.listing(states)._replace(actions=listed)

        model = copy.copy(self)
        model._listing = listing
        model._evaluate = self._uncached  # the cache knows a state's moves by their places
        return model

    def most_moves(self, states: Array) -> int:
        return int(self.game.listing(states).counts.max())

    def _describe(self, states: Array, listing: Listing) -> Expansion:
        actions = listing.actions
        known = ~listing.open
        logits, for_mover = self._evaluate(states, actions, known)
        results = listing.result
        if self._score_weight and known.any():
            shares = self.game.final_count(states[known]).score / self.game.board.cells
            results = results.astype(np.float32)
            results[known] = utility(results[known], shares, self._score_weight)
        values, rewards = np.zeros((2, len(states), 2), np.float32)
        fill_seats(listing.player, results, for_mover, values)
        outputs = self._outputs(for_mover)
        return Expansion(states, listing.player, actions, logits, values, rewards, known, outputs)

    def _outputs(self, columns: Array) -> dict[str, Array]:
        """Name the columns that follow the values."""
        outputs = {}
        first = 1 + self.game.other_values
        for name, shape in self._output_shapes.items():
            last = first + math.prod(shape)
            outputs[name] = columns[:, first:last].reshape(len(columns), *shape)
            first = last
        return outputs


def model_of(
    game: Game, evaluator: Evaluator, config: SearchConfig, for_selfplay: bool = False
) -> GameModel:
    if isinstance(game, Environment) and (game.is_random or game.has_random_rewards):
        return SampledModel(game, evaluator, config, for_selfplay)
    return (GameModel if game.is_duel else GeneralModel)(game, evaluator, config)


class GeneralModel(GameModel):
    """Chance is a mover whose priors are its odds. The network values those positions too.

    In a game for points, a value is what is still to come, as a share of the scale.
    """

    provable = False

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        super().__init__(game, evaluator, config)
        self.zero_sum = not game.has_returns
        self.normalised = game.seats == 1
        self.discount = game.discount_factor
        self.node_bytes = game.start().nbytes

    def step(self, states: Array, actions: Array) -> Expansion:
        expansion = super().step(states, actions)
        if not self.game.has_returns:
            return expansion
        return self._with_rewards(states, expansion)

    def _with_rewards(self, states: Array, expansion: Expansion) -> Expansion:
        gains = self.game.returns_batch(expansion.states) - self.game.returns_batch(states)
        scale = np.float32(self.game.return_scale * self.value_scale)
        return expansion._replace(rewards=gains / scale)

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """The roll becomes the only move of the seat whose turn it is."""
        rows = np.flatnonzero(roots.mover == CHANCE)
        if not len(rows):
            return roots
        mover = roots.mover.copy()
        actions = roots.actions.copy()
        states = roots.states[rows]
        mover[rows], actions[rows] = self.game.survey(states).player, -1
        actions[rows, 0] = roll(self.game, states, rng.random(len(rows)))
        return roots._replace(mover=mover, actions=actions)

    def _describe(self, states: Array, listing: Listing) -> Expansion:
        game = self.game
        if game.has_returns:
            expansion = self._with_returns(states, listing)
        else:
            expansion = super()._describe(states, listing)
        rows = np.flatnonzero(game.by_chance(states))
        if not len(rows):
            return expansion
        odds = np.take_along_axis(game.odds_batch(states[rows]), expansion.actions[rows], axis=1)
        expansion.logits[rows] = np.log(odds + 1e-30)
        expansion.mover[rows] = CHANCE
        return expansion

    def _with_returns(self, states: Array, listing: Listing) -> Expansion:
        actions = listing.actions
        known = ~listing.open
        is_over = known & ~is_cut_off(self.game, states)
        logits, columns = self._evaluate(states, actions, is_over)
        from_mover = columns[:, : 1 + self.game.other_values]
        values, rewards = np.zeros((2, len(states), self.game.seats), np.float32)
        np.put_along_axis(values, seats_from(self.game, listing.player), from_mover, axis=1)
        outputs = self._outputs(columns)
        return Expansion(states, listing.player, actions, logits, values, rewards, known, outputs)


class SampledModel(GeneralModel):
    """In an environment with chance, a move is worth the mean of some drawn outcomes.

    Search goes no deeper. In a tree of single draws, it would choose the luckiest line.
    """

    is_sure = False
    least_spread = 0.3

    def __init__(
        self, game: Game, evaluator: Evaluator, config: SearchConfig, for_selfplay: bool
    ) -> None:
        super().__init__(game, evaluator, config)
        assert isinstance(game, Environment)
        self._outcomes = game.outcomes
        self._draws = min(config.simulations, _MOST_DRAWS)
        self._doubt = _DOUBT
        if for_selfplay:  # there the noise averages out over many targets
            self._draws = math.ceil(self._draws / _SELFPLAY_SIMULATIONS_PER_DRAW)
            self._doubt = 0.0

    def step(self, states: Array, actions: Array) -> Expansion:
        values, rewards = np.zeros((2, self._draws, len(states), 1), np.float32)
        for draw in range(self._draws):
            outcomes = self._outcomes(states, actions, draw)
            drawn = self._with_rewards(states, self.root(outcomes))
            values[draw] = drawn.values
            rewards[draw] = drawn.rewards
        value = values.mean(axis=0)
        if self._doubt:
            errors = (rewards + values).std(axis=0) / math.sqrt(self._draws)
            is_doubted = actions != self._favourites(states)
            value[is_doubted] -= self._doubt * errors[is_doubted]
        is_last = np.ones(len(states), np.bool_)
        return drawn._replace(values=value, rewards=rewards.mean(axis=0), exact=is_last)

    def _favourites(self, states: Array) -> Array:
        roots = self.root(states)
        places = np.where(roots.actions >= 0, roots.logits, -np.inf).argmax(axis=1)
        return roots.actions[np.arange(len(states)), places]
