import os
from functools import partial

import pytest

from azero import Board
from azero.base.errors import AzeroError, InputError
from azero.workers.pool import Pool


def test_results_come_in_order_and_errors_keep_their_kind():
    with Pool(2) as pool:
        assert list(pool.map(partial(pow, n, 2) for n in range(9))) == [n * n for n in range(9)]
        assert list(pool.map([partial(print, "noise on stdout")])) == [None]
        with pytest.raises(InputError, match="sides run from"):
            list(pool.map([partial(Board, 1, 1)]))
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            list(pool.map([partial(divmod, 1, 0)]))
        with pytest.raises(InputError, match="workers=1"):
            pool.map([lambda: 1])


def test_a_dead_worker_is_reported():
    with Pool(2) as pool, pytest.raises(AzeroError, match=r"worker process died \(status 7\)"):
        list(pool.map([partial(os._exit, 7)]))
