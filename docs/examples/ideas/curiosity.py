"""A count-based novelty bonus (Tang et al., 2017): prefer moves that lead to seldom seen states.

The bonus changes which move is played, and no target. Counts live in a hashed table, which all
jobs share from one iteration to the next.
"""

import zlib

import numpy as np

import azero


class Curiosity(azero.SelfPlay):
    def __init__(self, config, bonus=3.0, candidates=4, slots=2**18):
        super().__init__(config)
        self.bonus, self.candidates = bonus, candidates
        self.counts = np.zeros(slots, np.int32)

    def slots(self, states):
        return np.array([zlib.crc32(state.tobytes()) % len(self.counts) for state in states])

    def move(self, turn, found):
        games = np.arange(len(turn.states))
        chosen = super().move(turn, found)
        scores = np.full(found.policy.shape, -np.inf)
        slots = np.zeros(found.policy.shape, np.int64)
        for columns in np.argsort(-found.policy, axis=1, kind="stable").T[: self.candidates]:
            actions, weights = found.policy_actions[games, columns], found.policy[games, columns]
            on_offer = weights > 0
            seen = self.slots(
                turn.game.step_batch(turn.states, np.where(on_offer, actions, chosen))
            )
            novelty = self.bonus / np.sqrt(1 + self.counts[seen])
            score = np.log(weights + 1e-30) + novelty + turn.rng.gumbel(size=len(games))
            scores[games, columns] = np.where(on_offer, score, -np.inf)
            slots[games, columns] = seen
        best = scores.argmax(axis=1)
        np.add.at(self.counts, slots[games, best], 1)
        return found.policy_actions[games, best]

    def gather(self, copies):
        self.counts = self.counts + sum(copy.counts - self.counts for copy in copies)
