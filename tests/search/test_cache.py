import numpy as np
import pytest

from azero.games.playouts import random_positions
from azero.search.cache import EvaluationCache
from azero.search.moves import list_moves
from tests.helpers import game_of


@pytest.mark.parametrize(("max_bytes", "asks_once"), [(2**25, True), (2000, False)])
def test_the_cache_never_changes_an_answer(max_bytes, asks_once):
    game, rng, asked = game_of("4x4"), np.random.default_rng(0), []
    mix = rng.normal(size=len(game.start()))
    pool = random_positions(game, rng.integers(0, 8, 60), rng).states

    def exact(states, actions):
        values = np.float32([np.sin(state @ mix) for state in states])
        return np.float32(values[:, None] * actions), values

    def counting(states, actions):
        asked.extend(state.tobytes() for state in states)
        return exact(states, actions)

    cache = EvaluationCache(counting, game, max_bytes)
    for _ in range(20):
        states = pool[rng.integers(len(pool), size=rng.integers(1, 30))]
        actions = list_moves(game.survey(states).moves)
        (logits, values), (true_logits, true_values) = (
            cache(states, actions),
            exact(states, actions),
        )
        assert np.array_equal(logits[actions >= 0], true_logits[actions >= 0])
        assert np.array_equal(values, true_values)
    assert (len(asked) == len(set(asked))) == asks_once
