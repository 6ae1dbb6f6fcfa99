"""Use two real Ray nodes, and kill one midway. Run it only where loopback is all there is."""

import itertools
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

from azero.base.errors import OwnCodeError
from azero.base.plugins import load_target, target_of
from azero.inference.device import own_device
from azero.workers.ray_workers import RayWorkers
from tests.helpers import AZERO, row_count, wait_for


class InScript:
    size = 5


def train_and_kill_a_node(cluster):
    second = cluster.add_node(num_cpus=1)
    cluster.wait_for_nodes()
    address = f"ray_address={cluster.address}"
    training = subprocess.Popen([*AZERO, *sys.argv[1:], "cluster=ray", address, "run_dir=ray"])
    wait_for(lambda: row_count("ray") >= 3 or training.poll() is not None)
    cluster.remove_node(second, allow_graceful=False)
    print(f"killed a node after {row_count('ray')} iterations")
    assert training.wait() == 0


def check_own_code(workers):
    """The folder is entered only now, so Ray has not told its workers of it."""
    Path("later/lab").mkdir(parents=True)
    os.chdir("later")
    Path("lab/rules.py").write_text("def size():\n    import sizes\n    return sizes.SIZE\n")
    Path("sizes.py").write_text("SIZE = 3\ndef fail():\n    return {}[1]\n")
    load_target("lab.rules.size")
    target = target_of(InScript)
    jobs = [lambda: load_target("lab.rules.size")(), lambda: load_target(target).size]
    assert list(workers.map(jobs)) == [3, 5]
    with pytest.raises(OwnCodeError, match=r"fail failed: KeyError: 1 \(sizes.py, line 3\)"):
        list(workers.map([load_target("sizes.fail")]))


def check_gpu_tasks(workers):
    """The node only claims to have a GPU, which is enough to see how Ray treats such tasks."""
    endless = workers.map(lambda: (os.getpid(), own_device("cuda:1")) for _ in itertools.count())
    processes, devices = zip(*itertools.islice(endless, 6), strict=True)
    assert len(set(processes)) <= 2 and set(devices) == {"cuda:0"}


node = {"num_cpus": 1, "num_gpus": 1, "include_dashboard": False}
cluster = Cluster(True, head_node_args=node)
try:
    train_and_kill_a_node(cluster)
    with RayWorkers(cluster.address, None, "cuda:1") as workers:
        workers.on_each(int)
        check_own_code(workers)
        check_gpu_tasks(workers)
        workers.map([partial(time.sleep, 9999)])  # closing must not wait for it
    assert not ray.is_initialized()
finally:
    cluster.shutdown()
