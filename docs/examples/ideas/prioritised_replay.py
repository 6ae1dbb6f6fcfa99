"""Prioritised replay (Schaul et al., 2016): draw a sample more often while its error is large.

Importance weights undo part of the bias that this brings.
"""

import numpy as np

import azero


class PrioritisedReplay(azero.Replay):
    def __init__(self, config, alpha=0.6, beta=0.4):
        super().__init__(config)
        self.alpha, self.beta = alpha, beta
        self.highest = 1.0

    def add(self, samples):
        """A new sample gets the highest priority so far, so that it is drawn soon."""
        samples["priority"] = np.full(samples.size, self.highest)

    def draw(self, samples, count, rng):
        odds = samples["priority"] / samples["priority"].sum()
        rows = rng.choice(samples.size, count, p=odds)
        weights = odds[rows] ** -self.beta
        return rows, weights / weights.mean()

    def update(self, samples, rows, errors):
        priorities = (errors + 0.01) ** self.alpha
        samples["priority"][rows] = priorities
        self.highest = max(self.highest, float(priorities.max()))
