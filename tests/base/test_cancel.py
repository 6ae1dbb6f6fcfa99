import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from azero.base import cancel


def test_only_the_bound_thread_is_cancelled_and_only_within_the_block():
    stop = threading.Event()
    with cancel.when(stop), ThreadPoolExecutor(1) as other_thread:
        cancel.check()
        stop.set()
        other_thread.submit(cancel.check).result()
        with pytest.raises(cancel.Cancelled):
            cancel.check()
    cancel.check()
