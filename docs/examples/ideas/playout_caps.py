"""Playout cap randomisation, from KataGo (Wu, 2019, "Accelerating Self-Play Learning in Go").

The value needs many games, and the policy needs deep searches. So a random quarter of the moves
get a full search and become samples. The rest get a cheap one, which only moves the game along.

The default caps average 14 simulations, near the baseline's 16. Unlike in KataGo, a cheap search
keeps the noise at its root.
"""

import numpy as np

import azero


class PlayoutCaps(azero.SelfPlay):
    def __init__(self, config, full=32, cheap=8, share=0.25):
        super().__init__(config)
        self.full, self.cheap, self.share = full, cheap, share

    def simulations(self, turn):
        self._is_full = turn.rng.random(len(turn.states)) < self.share  # scratch, for `record`
        return np.where(self._is_full, self.full, self.cheap)

    def record(self, turn, found):
        return {"full_search": self._is_full}


class FullSearchTargets(azero.Targets):
    def __call__(self, trajectory):
        """A sample with a weight of 0 is never drawn."""
        return super().__call__(trajectory) | {"weight": trajectory["full_search"].astype(float)}
