"""Reanalyse (Schrittwieser et al., 2021): search old positions again with the latest network.

Their targets were made by a weaker one. These searches count as evaluations of the budget.
"""

import azero


class Reanalyse(azero.Replay):
    def __init__(self, config, positions=512, value_share=0.5):
        super().__init__(config)
        self.positions, self.value_share = positions, value_share

    def rewrite(self, samples, game, search, rng):
        older_half = (samples.size + 1) // 2
        rows = rng.choice(older_half, min(self.positions, older_half), replace=False)
        found = search(samples["states"][rows])
        samples.set_policy(rows, found.dense_policy(game.actions))
        samples["value"][rows] += self.value_share * (found.values - samples["value"][rows])
