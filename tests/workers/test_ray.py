import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.helpers import EXAMPLES, ROOT, TINY, assert_same_run

# Ray probes outside addresses as it starts, so it runs only in a namespace with nothing but
# loopback. The namespace of its own for process ids ends whatever Ray leaves behind.
ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'ip link set lo up && "$@"', "sh"),
]


def test_a_run_outlives_a_ray_node_and_equals_a_local_one(azero, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespace can be made here (it needs unshare and ip)")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "PYTHONPATH": str(ROOT),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    }
    shutil.copy(EXAMPLES / "hex.py", tmp_path)
    command = ["train", *TINY, "game=hex.Hex", "boards=[4x4]", "budget.iterations=12"]
    command.append("selfplay.lag=3")
    script = [sys.executable, str(ROOT / "tests/workers/two_ray_nodes.py")]
    done = subprocess.run(
        [*ISOLATED, *script, *command], env=environment, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"killed a node after (\d+)", done.stdout)[1]) < 12
    azero(*command, "run_dir=local")
    assert_same_run("ray", "local")
