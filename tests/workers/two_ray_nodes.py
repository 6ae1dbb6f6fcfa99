"""Train on two real Ray nodes, and kill one midway. Run it only where loopback is all there is."""

import subprocess
import sys

from ray.cluster_utils import Cluster

from tests.helpers import AZERO, row_count, wait_for

cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
try:
    second = cluster.add_node(num_cpus=1)
    cluster.wait_for_nodes()
    address = f"ray_address={cluster.address}"
    training = subprocess.Popen([*AZERO, *sys.argv[1:], "cluster=ray", address, "run_dir=ray"])
    wait_for(lambda: row_count("ray") >= 3 or training.poll() is not None)
    cluster.remove_node(second, allow_graceful=False)
    print(f"killed a node after {row_count('ray')} iterations")
    sys.exit(training.wait())
finally:
    cluster.shutdown()
