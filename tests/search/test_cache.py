import numpy as np
import pytest

from azero.games.listing import list_moves
from azero.games.positions import random_positions
from azero.search.cache import EvaluationCache
from tests.helpers import game_of


@pytest.mark.parametrize(("max_bytes", "asks_once"), [(2**25, True), (2000, False)])
def test_the_cache_never_changes_an_answer(max_bytes, asks_once):
    game, rng, asked = game_of("4x4"), np.random.default_rng(0), []
    mix = rng.normal(size=len(game.start()))
    pool = random_positions(game, rng.integers(0, 8, 60), rng).states

    def exact(states):
        values = np.float32([np.sin(state @ mix) for state in states])
        return np.float32(values[:, None] * np.arange(game.actions)), values

    def counting(states):
        asked.extend(state.tobytes() for state in states)
        return exact(states)

    cache = EvaluationCache(counting, game, max_bytes)
    for _ in range(20):
        states = pool[rng.integers(len(pool), size=rng.integers(1, 30))]
        actions, skip = list_moves(game.survey(states).moves), rng.random(len(states)) < 0.2
        logits, values = cache(states, actions, skip)
        due = exact(states)[1][:, None] * ~skip[:, None]
        assert np.array_equal(logits[actions >= 0], np.float32(due * actions)[actions >= 0])
        assert np.array_equal(values, due)
    assert (len(asked) == len(set(asked))) == asks_once
