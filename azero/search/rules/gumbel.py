"""Gumbel search: Danihelka et al. (2022), "Policy improvement by planning with Gumbel"."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from azero.base.arrays import Array, Rng, softmax
from azero.base.jit import bare_kernel, inline_kernel, inner_kernel
from azero.base.settings import Settings
from azero.search.moves import Visit
from azero.search.node import Node
from azero.search.rules.rule import Rule
from azero.search.simulation import Scratch, descend
from azero.search.tree import Forest

Constants = tuple[int, float, float]
_OUT, _IN = 0.0, 1.0
"""A root move's memo says whether it is in the contest of sequential halving."""


class GumbelSettings(Settings):
    """The keys of `search=gumbel`."""

    candidates: int = Field(default=8, ge=1, le=10_000)
    """Gumbel: the root moves that enter sequential halving."""
    c_visit: float = Field(default=50.0, ge=0)
    """Gumbel: a value adds (c_visit + most visits) * c_scale * value to its move's logit."""
    c_scale: float = Field(default=0.06, gt=0, le=100)
    """Gumbel: how much a move's value counts beside its prior. c_visit has the formula."""


@inline_kernel
def _select(node: Visit, moves: Array, constants: Constants) -> int:
    candidates, c_visit, c_scale = constants
    most_visits = 0
    for i in range(len(moves)):
        most_visits = max(most_visits, moves[i].visits)
    scale = (c_visit + most_visits) * c_scale
    if node.is_root:
        budget = node.simulations - node.kept
        width = halving_width(min(candidates, node.legal), budget, node.visits - 1 - node.kept)
        return _halve(moves, min(width, len(moves)), scale)
    return _most_lagging(moves, scale) if most_visits else _likeliest(moves)


@bare_kernel
def halving_width(width: int, budget: int, spent: int) -> int:
    """Return how many of `width` contenders are left after `spent` of `budget` simulations."""
    phases = 1
    while 1 << phases < width:
        phases += 1
    while width > 2:
        spent -= width * max(1, budget // (phases * width))
        if spent < 0:
            break
        width = max(2, width // 2)
    return width


@inner_kernel
def _halve(moves: Array, width: int, scale: float) -> int:
    """At the root: keep `width` contenders, and return the best with the fewest new visits.

    A contender that is proven lost gives its place to the best move outside the contest.
    """
    contenders = 0
    for i in range(len(moves)):
        contenders += moves[i].memo == _IN
    for _ in range(width - contenders):
        moves[_extreme(moves, _OUT, scale, 1)].memo = _IN
    for _ in range(contenders - width):
        moves[_extreme(moves, _IN, scale, -1)].memo = _OUT
    fewest = 2**31
    for i in range(len(moves)):
        fewest = min(fewest, moves[i].visits - moves[i].kept if moves[i].memo == _IN else fewest)
    best, best_score = 0, -np.inf
    for i in range(len(moves)):
        due = (moves[i].memo == _IN) & (moves[i].visits - moves[i].kept == fewest)
        score = moves[i].logit + scale * moves[i].value if due else -np.inf
        if score > best_score:
            best, best_score = i, score
    return best


@inner_kernel
def _extreme(moves: Array, memo: float, scale: float, sign: int) -> int:
    """Among the moves with this memo, return the best (`sign` 1) or the worst (-1)."""
    best, best_score = 0, -np.inf
    for i in range(len(moves)):
        score = sign * (moves[i].logit + scale * moves[i].value)
        if moves[i].memo == memo and score > best_score:
            best, best_score = i, score
    return best


@inner_kernel
def _likeliest(moves: Array) -> int:
    """Return what `_most_lagging` would where no move has a visit, at a fraction of the cost."""
    best, best_prior = 0, 0.0
    for i in range(len(moves)):
        if moves[i].prior > best_prior:
            best, best_prior = i, moves[i].prior
    return best


@inner_kernel
def _most_lagging(moves: Array, scale: float) -> int:
    """Below the root: return the move whose share of the visits most lags the improved policy."""
    visits = 0
    top = -np.inf
    untried = -np.inf
    for i in range(len(moves)):
        visits = visits + moves[i].visits
        top = max(top, moves[i].value)
        if moves[i].visits == 0:
            untried = moves[i].value
    untried_boost = np.exp(scale * (untried - top))
    mass = 0.0  # they all share one value
    for i in range(len(moves)):
        move = moves[i]
        boost = np.exp(scale * (move.value - top)) if move.visits else untried_boost
        move.memo = move.prior * boost
        mass += move.memo
    best, best_lag = 0, -np.inf
    for i in range(len(moves)):
        lag = moves[i].memo / mass - moves[i].visits / (1 + visits)
        if lag > best_lag:
            best, best_lag = i, lag
    return best


@bare_kernel
def _descend(forest: Forest, leaves: Array, scratch: Scratch, constants: Constants) -> int:
    return descend(forest, leaves, scratch, _select, constants)


class Gumbel(Rule):
    """Samples candidates at the root, halves them, and improves the policy by their values."""

    select_kernel = staticmethod(_select)
    _cached_descend = staticmethod(_descend)
    draws_moves = True
    settings_type = GumbelSettings

    def __init__(self, config: GumbelSettings) -> None:
        super().__init__(config)
        self.constants = (config.candidates, config.c_visit, config.c_scale)

    def prepare(self, priors: Array, roots: Sequence[Node], rng: Rng | None) -> tuple[Array, Array]:
        priors, logits = super().prepare(priors, roots, rng)
        if rng is not None:
            logits = logits + rng.gumbel(size=logits.shape)
        return priors, logits

    def policy(self, moves: Any) -> Array:
        logits = np.log(moves.prior + 1e-300)
        return softmax(logits + self._scaled_values(moves), moves.prior > 0)

    def move(self, moves: Any) -> Array:
        """Play the best of the last contenders."""
        finalists = (moves.memo == _IN) & (moves.visits > 0)
        finalists = np.where(finalists.any(axis=1, keepdims=True), finalists, moves.prior > 0)
        return np.where(finalists, moves.logit + self._scaled_values(moves), -np.inf).argmax(axis=1)

    def _scaled_values(self, moves: Any) -> Array:
        most_visits = moves.visits.max(axis=1, keepdims=True)
        return (self.config.c_visit + most_visits) * self.config.c_scale * moves.value
