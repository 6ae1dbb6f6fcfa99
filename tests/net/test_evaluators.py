import numpy as np
import pytest
import torch

from azero.base.machine import WORKER_INDEX
from azero.games.playouts import random_positions
from azero.net import device
from azero.net.cache import CachedEvaluator
from azero.net.evaluator import load_evaluator
from tests.helpers import fresh_checkpoint, game_of


def some_states(game, count, seed=0):
    rng = np.random.default_rng(seed)
    return random_positions(game, rng.integers(0, 5, count), rng).states


@pytest.mark.parametrize("board", ["3x3", "3x7", "26x26k5"])
def test_one_network_evaluates_every_size(board):
    game = game_of(board)
    evaluator = load_evaluator(fresh_checkpoint(game_of("4x4")), game, "cpu")
    states = some_states(game, 50)
    logits, values = evaluator(states)
    assert logits.shape == (50, game.actions) and (abs(values) <= 1).all()
    assert np.allclose(evaluator(states[-1:])[0], logits[-1:], atol=1e-5)


@pytest.mark.parametrize(("max_bytes", "asks_once"), [(1, False), (500, False), (2**25, True)])
def test_the_cache_never_changes_an_answer(max_bytes, asks_once):
    game, asked = game_of("3x3"), []

    def exact(states):
        return states[:, :9].astype(np.float32), (states @ 3 ** np.arange(11)).astype(np.float32)

    def counting(states):
        asked.extend(state.tobytes() for state in states)
        return exact(states)

    cache = CachedEvaluator(counting, game, max_bytes)
    for seed in range(8):
        states = some_states(game, 60, seed)
        assert all(map(np.array_equal, cache(states), exact(states)))
    assert (len(asked) <= len(set(asked)) + 2) == asks_once


def test_workers_share_the_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(device, "core_count", lambda: 64)
    monkeypatch.setenv(WORKER_INDEX, "3")
    assert device.resolve_device("auto") == "cuda"
    assert [device.default_workers(name) for name in ("cuda", "cuda:1", "cpu")] == [8, 4, 64]
    assert [device.own_device(name) for name in ("cuda", "cuda:0")] == ["cuda:1", "cuda:0"]


@pytest.mark.skipif(device.resolve_device("auto") == "cpu", reason="no GPU")
def test_a_gpu_agrees_with_the_cpu():
    game = game_of("8x8k5")
    checkpoint, states = fresh_checkpoint(game), some_states(game, 64)
    on_cpu = load_evaluator(checkpoint, game, "cpu")(states)
    on_gpu = load_evaluator(checkpoint, game, device.resolve_device("auto"))(states)
    assert all(np.allclose(a, b, atol=1e-2) for a, b in zip(on_cpu, on_gpu, strict=True))
