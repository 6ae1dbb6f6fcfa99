"""Games that one seat opens badly on purpose, so that the network also meets lopsided positions."""

import numpy as np

from azero.base.arrays import Array
from azero.learners.alphazero.selfplay.choices import Turn
from azero.learners.alphazero.settings import SelfPlayConfig
from azero.search.result import SearchResult

_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)
"""Its multiples spread consecutive numbers evenly over 64 bits."""


def due(config: SelfPlayConfig, turn: Turn, movers: Array) -> Array:
    """Return bool[B]: where the mover must blunder. A game's identity picks the seat."""
    lots = turn.ids.astype(np.uint64) * _GOLDEN_STEP / 2.0**64
    seats = np.floor(2 * lots / config.blunder_games)
    return (seats == movers) & (turn.plies < config.blunder_plies)


def least_liked(found: SearchResult) -> Array:
    """Return the move with the lowest prior, among those that search considered."""
    priors = np.where(found.policy_actions >= 0, found.priors, np.inf)
    return found.policy_actions[np.arange(len(priors)), priors.argmin(axis=1)]
