"""PUCT, the rule of AlphaZero (Silver et al., 2018)."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from azero.base.arrays import Array, Rng
from azero.base.jit import bare_kernel, inline_kernel
from azero.base.settings import Auto, NoEffect, Settings
from azero.search.moves import Visit
from azero.search.node import Node
from azero.search.rules.rule import Rule
from azero.search.simulation import Scratch, descend
from azero.search.tree import Forest

Constants = tuple[float, float]
_USUAL_VARIANCE = 0.4**2
_LCB_VISITS, _LCB_SHARE = 32, 0.15
"""A move needs so many visits, and this share of the favourite's, before its bound counts."""
_NO_NOISE = NoEffect("with search.noise_fraction=0", lambda run: not run.search.noise_fraction)


class PuctSettings(Settings):
    """The keys of `search=puct`."""

    c_puct: float = Field(default=1.5, ge=0)
    """PUCT: the weight of exploration."""
    fpu_reduction: float = Field(default=0.2, ge=0, le=2)
    """PUCT: the doubt about untried moves. Their value is the position's, minus this times the
    square root of the prior that was tried."""
    lcb: float = Field(default=0.0, ge=0)
    """PUCT: play the move whose value is highest after so many standard errors are taken off.
    0: play the most visited."""


class NoiseSettings(Settings):
    """Its keys in self-play."""

    noise_fraction: float = Field(default=0.25, ge=0, le=1)
    """PUCT in self-play: the share of Dirichlet noise in the root's prior."""
    noise_alpha: Annotated[Auto[float], _NO_NOISE] = Field(default=None, gt=0)
    """PUCT in self-play: the noise's concentration. auto: 10 / the number of moves."""


@inline_kernel
def _select(node: Visit, moves: Array, constants: Constants) -> int:
    """Return the move with the highest value + c * prior * sqrt(N) / (1 + visits).

    Where a rule weighs visits, their weights stand in for them.
    """
    c_puct, fpu_reduction = constants
    prior_tried = 0.0
    for i in range(len(moves)):
        if moves[i].visits:
            prior_tried += moves[i].prior
    exploration = c_puct * np.sqrt(node.weight)
    doubt = fpu_reduction * np.sqrt(prior_tried)
    best, best_bound = 0, -np.inf
    for i in range(len(moves)):
        move = moves[i]
        bound = move.value + exploration * move.prior / (1.0 + move.weight)
        if move.visits == 0:
            bound -= doubt
        if bound > best_bound:
            best, best_bound = i, bound
    return best


@bare_kernel
def _descend(forest: Forest, leaves: Array, scratch: Scratch, constants: Constants) -> int:
    return descend(forest, leaves, scratch, _select, constants)


class Puct(Rule):
    """Follows upper bounds, and in self-play mixes Dirichlet noise into the root's prior."""

    select_kernel = staticmethod(_select)
    _cached_descend = staticmethod(_descend)
    settings_type: ClassVar[type[Settings]] = PuctSettings
    selfplay_settings_type = NoiseSettings

    def __init__(self, config: PuctSettings) -> None:
        super().__init__(config)
        self.constants = (config.c_puct, config.fpu_reduction)

    def prepare(self, priors: Array, roots: Sequence[Node], rng: Rng | None) -> tuple[Array, Array]:
        if rng is not None:
            legal = priors > 0
            fraction = self.config.noise_fraction
            alpha = self.config.noise_alpha or 10 / legal.sum(axis=1, keepdims=True)
            noise = (rng.gamma(alpha, size=priors.shape) + 1e-20) * legal
            priors = (1 - fraction) * priors + fraction * noise / noise.sum(axis=1, keepdims=True)
        return super().prepare(priors, roots, rng)

    def move(self, moves: Any) -> Array:
        """With `lcb`, play the best lower confidence bound among the moves with many visits."""
        most_visited = super().move(moves)
        if not self.config.lcb:
            return most_visited
        squares = moves.weight * moves.variance + 2 * _USUAL_VARIANCE  # few visits tell little
        errors = np.sqrt(squares / (moves.weight + 2) / (moves.weight + 1e-9))
        most = moves.visits.max(axis=1, keepdims=True)
        eligible = moves.visits >= np.maximum(_LCB_VISITS, _LCB_SHARE * most)
        bounds = np.where(eligible, moves.value - self.config.lcb * errors, -np.inf)
        return np.where(eligible.any(axis=1), bounds.argmax(axis=1), most_visited)
