"""The positions on which a job sets the ranges of int8."""

import numpy as np

from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.learners.alphazero.actor import OpenGames

_TYPICAL = 512
"""States to pick int8's sample from."""


def typical_states(game: Game, games: OpenGames, forced_moves: bool, rng: Rng) -> Array | None:
    """Return states like those that search asks the network about. Openings alone are not.

    Forced and decided ones are left out: their activations are several times larger, and would
    take up most of int8's range.
    """
    if not games.played:
        return None
    present = games.states[:, : game.stored_length]
    states = rng.permutation(np.concatenate([games.played["states"], present]))[:_TYPICAL]
    if not forced_moves:
        return states
    tactics = game.tactics(states)
    return states[tactics.open & (tactics.moves.sum(axis=1) > 1)]
