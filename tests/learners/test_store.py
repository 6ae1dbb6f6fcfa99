"""The store behind the replay window gives what plain joins would."""

import numpy as np

from azero.games.trajectory import Samples
from azero.learners.alphazero.replay.window import Store


def test_a_moving_window_equals_plain_joins_and_is_seldom_copied():
    rng, store, copies = np.random.default_rng(0), Store(), 0

    def some(width):
        count = rng.integers(1, 6)
        return Samples(states=rng.random((count, 2)), opening=rng.integers(9, size=(count, width)))

    window = store.join([some(2)])
    for turn in range(300):
        if turn % 50 == 49:  # as a user's Replay may
            window["states"] = window["states"][::-1]
        parts = [window, some(rng.integers(1, 2 + turn // 100))]
        before, due = Samples.join([window]), Samples.join(parts)
        joined = store.join(parts)
        np.testing.assert_equal(joined, due)
        np.testing.assert_equal(window, before)
        copies += not np.shares_memory(joined["states"], window["states"])
        window = joined.take(slice(-200, None))
    assert copies < 60
