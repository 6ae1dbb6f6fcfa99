"""Count a finished game as people do, who do not bother to capture dead stones."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game


class AgreedCount(NamedTuple):
    """One board, once its dead stones are off. Scores are the first player's lead."""

    owners: Array
    """For each cell, 1 or -1 for its owner, or 0."""
    dead: list[int]
    """The cells of the dead stones."""
    score: float
    strict_score: float
    """By the rules, which count every stone as alive."""


def agreed_count(game: Game, state: Array) -> AgreedCount:
    """Count a state of a game that has a final count."""
    return _count(game, state.tobytes())


@lru_cache(maxsize=64)
def _count(game: Game, packed: bytes) -> AgreedCount:
    state = np.frombuffer(packed, game.start().dtype).copy()
    cleared = game.without_dead(state)
    ownership, scores = game.final_count(np.stack([cleared, state]))
    dead = np.flatnonzero(game.stones(state) != game.stones(cleared)).tolist()
    return AgreedCount(ownership[0].ravel(), dead, *scores.tolist())
