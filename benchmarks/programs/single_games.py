"""A player that is asked about one position at a time, even in a match of many games at once."""

import numpy as np

from azero import Agent, Game, load_player
from azero.agents.agent import History
from azero.base.arrays import Array, Rng

PLAYER = "go9:800"


class OneAtATime(Agent):
    """Its opponent still fills its batches from many games, which makes the match affordable."""

    _inner: Agent | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        inner = self._inner = self._inner or load_player(PLAYER)._agent
        return np.concatenate([inner.act(game, state[None], rng) for state in states])
