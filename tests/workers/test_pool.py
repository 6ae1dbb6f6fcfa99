import os
import subprocess
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest

from azero import Board
from azero.base.errors import AzeroError, InputError
from azero.base.plugins import load_target, target_of
from azero.workers.pool import Pool
from azero.workers.workers import InProcess
from tests.helpers import wait_for


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool


def test_results_come_in_order_and_errors_keep_their_kind(pool):
    assert list(pool.map(partial(pow, n, 2) for n in range(99))) == [n * n for n in range(99)]
    assert list(pool.map([partial(print, "noise on stdout")])) == [None]
    with pytest.raises(InputError, match="at least 1"):
        list(pool.map([partial(Board, 0, 1)]))
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):  # no code of the user's
        list(pool.map([partial(divmod, 1, 0)]))
    with pytest.raises(InputError, match=r"a job to.*lock.*workers=1"):
        pool.map([partial(id, threading.Lock())])
    with pytest.raises(InputError, match=r"a result back.*lock"):
        list(pool.map([lambda: threading.Lock()]))


def test_a_dead_worker_is_reported():
    with Pool(2) as pool, pytest.raises(AzeroError, match=r"died \(status 7\)") as caught:
        list(pool.map([partial(os._exit, 7)]))
    assert "memory" not in str(caught.value)


def test_on_each_reaches_every_process_once(pool, tmp_path):
    pool.on_each(lambda: (tmp_path / str(os.getpid())).touch(exist_ok=False))
    pool.wait_until_warm()
    assert len(list(tmp_path.iterdir())) == 2


def test_a_lazy_iterable_is_read_only_a_little_ahead(pool):
    for workers in (pool, InProcess()):
        numbers = iter(range(10_000))
        results = workers.map(partial(abs, number) for number in numbers)
        assert [next(results) for _ in range(30)] == list(range(30))
        assert next(numbers) < 50


def test_a_list_runs_unattended_and_its_jobs_share_their_arrays(pool, tmp_path):
    def job(weights, number):
        (tmp_path / str(number)).touch()
        weights += number  # the worker's copy is its own
        return weights[-1]

    weights = np.ones(2**17)
    tracemalloc.start()
    results = pool.map([partial(job, weights, number) for number in range(60)])
    wait_for(lambda: len(list(tmp_path.iterdir())) == 60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(results) == list(range(1, 61))
    assert peak < 5 * weights.nbytes


def test_a_local_class_is_found_by_its_target_and_comes_back_as_itself(pool):
    bonus = 1

    class Rule:
        def bonus(self):
            return bonus

    target = target_of(Rule)
    (returned,) = pool.map([lambda: load_target(target)()])
    assert type(returned) is Rule
    bonus = 2
    assert returned.bonus() == 2
    assert list(pool.map([lambda: load_target(target)().bonus()])) == [2]


def test_on_windows_a_worker_gets_a_process_group_of_its_own(monkeypatch):
    def refuse(command, creationflags, **options):
        raise LookupError(creationflags)

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with Pool(1) as pool, pytest.raises(LookupError, match="512"):
        pool.on_each(int)
        pool.wait_until_warm()
