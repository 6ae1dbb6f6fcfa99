"""Play against a pool of the run's earlier networks, as in AlphaStar (Vinyals et al., 2019).

A network that meets only itself can forget how to beat what it once played. Here half the games
have an earlier network in one seat. The value learns from all positions of those games, and the
policy only from the learner's own moves.
"""

import numpy as np

import azero


class League(azero.SelfPlay):
    def __init__(self, config, every=2, size=3, share=0.5):
        super().__init__(config)
        self.every, self.size, self.share = every, size, share
        self.pool = []  # the iterations whose networks new games can meet

    def opponents(self, roster):
        if (roster.iteration - 1) % self.every == 0:
            self.pool = [*self.pool, roster.iteration][-self.size :]
        # One that has left the pool still finishes its games.
        return {number: roster.network_of(number) for number in {*self.pool, *roster.seated}}

    def seats(self, game, count, rng):
        seats = np.zeros((count, game.seats), int)
        rows = np.flatnonzero(rng.random(count) < self.share)
        seats[rows, rng.integers(game.seats, size=len(rows))] = rng.choice(self.pool, len(rows))
        return seats
