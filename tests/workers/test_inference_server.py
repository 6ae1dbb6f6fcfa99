"""A GPU's server. On a CPU it runs all but the streams and the graphs."""

import os
import sys
import threading
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

from azero.base.arrays import stream
from azero.base.errors import AzeroError
from azero.games.positions import random_positions
from azero.inference.evaluator import Program
from azero.inference.load import load_evaluator
from azero.inference.onnx.tracing import perturbed_weights
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.learner import Iteration
from azero.net.networks import load_weights, new_network
from azero.workers import gpu_pool
from azero.workers.gpu_pool import GpuPool
from azero.workers.server.channel import socket_pair
from azero.workers.server.link import Link, to_half
from azero.workers.server.loop import InferenceServer
from azero.workers.server.networks import Networks
from tests.helpers import fresh_checkpoint, game_of, wait_for

GAME = game_of("5x5k4")


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda:0", marks=pytest.mark.cuda)])
def pool(request, tmp_path_factory):
    deep = tmp_path_factory.mktemp("long" * 40)  # no socket could have a path in there
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(deep))
        patch.setattr("tempfile.tempdir", None)
        pool = GpuPool(2, [request.param])
    with pool:
        pool.device = request.param
        yield pool


def perturbed(seed):
    checkpoint = fresh_checkpoint(GAME)
    weights = perturbed_weights(new_network(checkpoint.about.network, GAME, seed))
    return replace(checkpoint, weights=weights)


def test_it_answers_as_the_module_does_for_any_weights_and_batch(pool):
    def evaluate(checkpoint, states, game, device):
        return load_evaluator(checkpoint, game, device, "torch")(states), "torch" in sys.modules

    sizes = [1, 16, 17, 70, 3, 17, 100] * 2
    cases = [(perturbed(seed % 4), size) for seed, size in enumerate(sizes)]
    states = random_positions(GAME, np.arange(100) % 9, stream(0)).states
    jobs = [partial(evaluate, own, states[:size], GAME, pool.device) for own, size in cases]
    for (own, size), ((logits, values), has_torch) in zip(cases, pool.map(jobs), strict=True):
        module = load_weights(new_network(own.about.network, GAME, 0), own.weights)
        due = module(torch.from_numpy(GAME.encode_batch(states[:size], True)))
        assert logits == pytest.approx(due["logits"].detach().numpy(), abs=1e-3)
        assert values == pytest.approx(due["value"].detach().numpy(), abs=1e-3)
        assert not has_torch
    assert pool.device_seconds() > 0


def test_self_play_in_16_bits_needs_no_new_network_or_thread_for_new_weights(pool):
    def census():
        return len(gpu_pool.servers[0].networks.all), threading.active_count()

    selfplay = {"jobs": 3, "games": 4, "moves": 1, "lag": 2, "evaluator": "mixed"}
    keys = {"device": pool.device, "selfplay": selfplay, "search": {"simulations": 2}}
    source = GameSource(AlphaZeroSettings.parse(keys), [GAME], pool)
    networks, threads = pool._servers[0].process.submit(census).result()
    for number in range(1, 11):
        iteration = Iteration(number, 0.5, perturbed(number), 0, pace=float(number == 10))
        source.publish(iteration)
        assert source.collect(iteration) and source.counts["fp32"] == 0
    now = pool._servers[0].process.submit(census).result()
    assert now[0] <= networks + 6 and now[1] == threads


def test_an_error_reaches_its_job_and_a_dead_server_is_named(pool):
    def evaluate(checkpoint, game=GAME, device=pool.device):
        return load_evaluator(checkpoint, game, device, "torch")(game.start_batch(1))

    broken = replace(perturbed(0), weights={"stem.weight": np.zeros(1, np.float32)})
    with pytest.raises(AzeroError, match="weights"):
        pool.submit(partial(evaluate, broken)).result()
    assert pool.submit(partial(evaluate, perturbed(0))).result()
    psutil.Process(pool.server_ids()[0]).kill()
    for ask in pool.submit(partial(evaluate, perturbed(0))).result, pool.device_seconds:
        with pytest.raises(AzeroError, match="GPU's networks died"):
            ask()


class Doubling:
    """Runs no network. Its first batch waits until a test lets it go."""

    def __init__(self, program, device):
        self.load(program)
        self.batches, self.waits, self.go = [], threading.Event(), threading.Event()

    def load(self, program):
        self.weights = program.weights

    def launch(self, parts):
        planes = np.concatenate(parts)
        self.batches.append(len(parts))

        def wait():
            self.waits.set()
            self.go.wait(60)
            return {"planes": 2 * planes}, 1.0

        return wait


def test_requests_that_come_while_the_device_works_meet_in_one_batch():
    door, inside = socket_pair()
    server = InferenceServer(inside, Networks("cpu", Doubling))
    serving = threading.Thread(target=server.serve)
    serving.start()
    answers = {}
    with door:
        links = [Link(os.dup(door.fileno())) for _ in range(4)]
    runs = [link.start(Program("kind", None, {}, [], mixed=True)) for link in links]
    (network,) = server.networks.all
    given = [np.full((n + 1, 3, 4, 2), n + 0.5, "f4").transpose(0, 3, 1, 2) for n in range(4)]
    threads = [
        threading.Thread(target=lambda n=n: answers.update({n: runs[n](given[n])["planes"]}))
        for n in range(4)
    ]
    threads[0].start()
    wait_for(network.runner.waits.is_set)
    for thread in threads[1:]:
        thread.start()
    wait_for(lambda: len(server._selector.select(0)) == 3)
    network.runner.go.set()
    for thread in threads:
        thread.join()
    assert network.runner.batches == [1, 3] and server.busy_seconds == 2
    assert all(np.array_equal(answers[n], 2 * given[n]) for n in range(4))
    assert answers[0].dtype == np.float16
    for link in links:
        link._channel.close()
        link._door.close()
    serving.join()


def test_a_gpu_that_takes_one_process_is_served_from_this_one_and_a_broken_one_is_left_out(
    monkeypatch, caplog
):
    def start(door, device, make_runner):
        return f"{device} is taken."

    def job(program):
        from azero.inference.gpu.evaluator import start

        return start(program, "cuda")(np.ones((2, 1, 1, 1), np.float32))["planes"].sum()

    def at_once(program, device):
        return SimpleNamespace(launch=lambda parts: lambda: ({"planes": 2 * parts[0]}, 1.0))

    monkeypatch.setattr(gpu_pool, "_start", start)
    with GpuPool(1, ["cuda:0", "cuda:1"], at_once) as pool:
        assert pool.submit(partial(job, Program("kind", None, {}, []))).result() == 4
        assert not pool.server_ids() and pool.device_seconds() == 1
    assert caplog.messages == ["warning: cuda:1 is taken. It is left out."]


def test_new_weights_go_into_a_spare_network_but_never_into_one_in_use():
    def take(kind, weights):
        return networks.add(Program(kind, None, weights, []), weights).runner

    networks = Networks("cpu", Doubling)
    first, second = take("a", b"1"), take("a", b"2")
    assert take("a", b"1") is first and second is not first
    networks.release(networks.all[0])
    assert take("a", b"3") is not first and first.weights == b"1"
    networks.release(networks.all[0])
    assert take("b", b"4") is not first
    assert take("a", b"5") is first and first.weights == b"5" and not networks.find("a", b"1")


def test_planes_are_rounded_to_fp16_as_numpy_rounds_them():
    numbers = stream(0).integers(2**32, size=100_000, dtype=np.uint32).view(np.float32)
    ties = np.float32([1 + 2**-11, 1 + 3 * 2**-11, 65519, 65520, 0, -np.inf, np.nan])
    singles = np.concatenate([numbers, ties])
    halves = np.empty(len(singles), np.float16)
    to_half(singles.view(np.uint32), halves.view(np.uint16))
    with np.errstate(over="ignore", invalid="ignore"):
        due = np.where(abs(singles) < 2**-14, 0, singles).astype(np.float16)
    np.testing.assert_array_equal(halves, due)
