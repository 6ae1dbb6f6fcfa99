"""Detours: self-play repeats one random action for a while, as in Dabney et al. (2021).

A model knows only the actions that were tried, and single random steps lead nowhere new. The lots
follow from a game's identity and ply, so a resumed run has nothing to remember.
"""

import numpy as np

from azero.base.arrays import Array
from azero.learners.alphazero.selfplay.choices import Turn

_LENGTHS = np.array([1, 2, 4, 8, 16, 32])
"""Each takes the same share of the steps. A detour begins at a multiple of its length."""


def with_detours(actions: Array, legal: Array, turn: Turn, share: float, seed: int) -> Array:
    """Replace about a `share` of the actions, and fewer as the run goes on.

    `legal` lists each game's actions, padded with -1.
    """
    ids = turn.ids[:, None]
    boldness = 4 * _lots(seed, ids) ** 3  # 1 on average, but many games keep close to the policy
    odds = share * (1 - turn.progress) * boldness / len(_LENGTHS)
    stretches = turn.plies[:, None] // _LENGTHS
    due = _lots(seed, ids, _LENGTHS, stretches) < odds
    due[turn.game.by_chance(turn.states)] = False

    longest = np.maximum(1, (due * _LENGTHS).max(axis=1))
    lots = _lots(seed, turn.ids, -longest, turn.plies // longest)
    columns = (lots * (legal >= 0).sum(axis=1)).astype(np.int64)
    return np.where(due.any(axis=1), legal[np.arange(len(legal)), columns], actions)


def _lots(*keys: Array | int) -> Array:
    """Hash whole numbers into fractions from 0 to below 1, with the mixer of SplitMix64."""
    mixed: Array = np.zeros(1, np.uint64)
    for key in keys:
        mixed = mixed + np.asarray(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
        mixed = mixed ^ (mixed >> 31)
    return (mixed >> 11) / 2**53
