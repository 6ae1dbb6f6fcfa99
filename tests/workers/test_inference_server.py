"""A GPU's server. On a CPU it runs all but the streams and the graphs."""

import os
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest
import torch
from azero.workers.inference_server import GpuPool, InferenceServer

from azero.base.arrays import stream
from azero.base.errors import AzeroError
from azero.games.positions import random_positions
from azero.inference.evaluator import Program
from azero.inference.gpu.runner import padded_size
from azero.inference.load import load_evaluator
from azero.inference.onnx.tracing import perturbed_weights
from azero.learners.alphazero.selfplay.jobs import SelfPlayJobs
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.trainer import prefetched
from azero.learners.learner import Iteration
from azero.net.networks import load_weights, new_network
from azero.workers import inference_server
from tests.helpers import TINY, fresh_checkpoint, game_of

GAME = game_of("5x5k4")


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda:0", marks=pytest.mark.cuda)])
def pool(request):
    with GpuPool(3, [request.param]) as pool:
        pool.device = request.param
        yield pool


def perturbed(seed):
    checkpoint = fresh_checkpoint(GAME)
    weights = perturbed_weights(new_network(checkpoint.about.network, GAME, seed))
    return replace(checkpoint, weights=weights)


def evaluate(checkpoint, states, device):
    return load_evaluator(checkpoint, GAME, device, "torch")(states)


def test_it_answers_as_the_module_does_for_any_weights_and_batch(pool):
    cases = [
        (perturbed(seed % 4), size) for seed, size in enumerate([1, 16, 17, 70, 3, 17, 100] * 2)
    ]
    states = random_positions(GAME, np.arange(100) % 9, stream(0)).states
    jobs = [partial(evaluate, own, states[:size], pool.device) for own, size in cases]
    for (own, size), (logits, values) in zip(cases, pool.map(jobs), strict=True):
        module = load_weights(new_network(own.about.network, GAME, 0), own.weights)
        due = module(torch.from_numpy(GAME.encode_batch(states[:size], True)))
        assert logits == pytest.approx(due["logits"].detach().numpy(), abs=1e-3)
        assert values == pytest.approx(due["value"].detach().numpy(), abs=1e-3)
    assert pool.busy_seconds() > 0


def test_games_do_not_depend_on_which_jobs_meet_on_the_device(pool):
    class InTurn:
        def map(self, jobs):
            return iter([pool.submit(job).result() for job in jobs])

    def play(workers):
        selfplay = {"jobs": 5, "games": 20, "moves": 3, "evaluator": "torch"}
        keys = {"device": pool.device, "selfplay": selfplay, "search": {"simulations": 4}}
        servers = SelfPlayJobs(AlphaZeroSettings.parse(keys), [GAME], workers)
        games = servers.finish(servers.start(Iteration(1, 0.0, perturbed(0), 0)))
        return np.concatenate([game["search_value"] for game in games]).tolist()

    together = play(pool)
    assert len(set(together)) > 10 and together == play(InTurn())


def test_jobs_give_their_networks_back_so_that_new_weights_need_no_new_ones():
    keys = {"device": "cpu", "selfplay": {"jobs": 1, "games": 4, "evaluator": "torch"}}
    with GpuPool(1, ["cpu"]) as pool:
        servers = SelfPlayJobs(AlphaZeroSettings.parse(keys), [GAME], pool)
        for number in range(6):
            servers.finish(servers.start(Iteration(number, 0.0, perturbed(number), 0)))
        assert pool._servers[0].submit(lambda: len(inference_server._server._networks)).result() < 3


def test_an_error_in_the_actor_reaches_the_job_and_the_actor_goes_on(pool):
    broken = replace(perturbed(0), weights={"stem.weight": np.zeros(1, np.float32)})
    with pytest.raises(AzeroError, match="weights"):
        pool.submit(partial(evaluate, broken, GAME.start_batch(1), pool.device)).result()
    assert pool.submit(partial(evaluate, perturbed(0), GAME.start_batch(1), pool.device)).result()


def test_workers_load_no_torch_and_a_dead_actor_is_named():
    before = set(psutil.Process().children())
    with GpuPool(2, ["cpu"]) as pool:
        (server,) = set(psutil.Process().children()) - before
        checkpoint, game = perturbed(0), GAME

        def job():
            load_evaluator(checkpoint, game, "cpu", "torch")(game.start_batch(1))
            return "torch" in sys.modules, os.getpid()

        loaded, worker = pool.submit(job).result()
        assert not loaded and worker != server.pid
        server.kill()
        with pytest.raises(AzeroError, match="GPU's networks died"):
            pool.submit(job).result()
    assert set(psutil.Process().children()) == before


def test_new_weights_go_into_a_spare_network_but_never_into_one_in_use():
    class Runner:
        def __init__(self, program, device):
            self.load(program)

        def load(self, program):
            self.weights = program.weights

    def take(kind, weights):
        return server.take(Program(kind, None, weights, []), weights)

    server = InferenceServer("cpu", Runner)
    first, second = take("a", b"1"), take("a", b"2")
    assert take("a", b"1") is first and second is not first
    server.release(first)
    assert take("a", b"3") is not first and first.runner.weights == b"1"
    server.release(first)
    assert take("b", b"4") is not first
    assert take("a", b"5") is first and first.runner.weights == b"5"


def test_a_few_sizes_hold_every_batch_and_waste_under_a_third():
    sizes = {count: padded_size(count) for count in range(1, 1025)}
    assert all(count <= size <= max(16, 1.5 * count) for count, size in sizes.items())
    assert len(set(sizes.values())) == 13


def test_prefetching_keeps_the_order_and_passes_errors_on():
    found = []
    with pytest.raises(ZeroDivisionError):
        found.extend(prefetched(6 // n for n in (1, 7, 2, 0)))
    assert found == [6, 0, 3] and list(prefetched(iter([]))) == []


@pytest.mark.parametrize("learner", ["alphazero", "muzero"])
@pytest.mark.cuda
def test_a_run_trains_and_resumes_on_a_gpu(azero, learner):
    command = ["train", *TINY, "workers=3", "device=cuda", f"learner={learner}", "run_dir=run"]
    azero(*command, "budget.iterations=3")
    assert "Resuming after iteration 3" in azero(*command, "budget.iterations=5").out
    assert "rules" in azero("arena", "players=[run:8,rules]", "device=cuda", "games=200").out
