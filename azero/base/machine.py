"""What this machine offers."""

import math
import os
import platform
import re
from pathlib import Path

WORKER_INDEX = "AZERO_WORKER"
"""The environment variable that tells a pool's worker its number."""
CORES = "AZERO_CORES"
"""The environment variable that caps the cores used. A parallel sweep sets it for each job."""
START_SECONDS = "AZERO_START_SECONDS"
"""The environment variable that lets `azero engine` load for so long before it answers START."""


def core_count() -> int:
    """Count the cores this process may use, heeding its affinity and a container's quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    if os.environ.get(CORES, "").isdecimal():
        cores = min(cores, max(1, int(os.environ[CORES])))
    quota = re.fullmatch(r"(\d+) (\d+)\s*", _read("/sys/fs/cgroup/cpu.max"))
    return min(cores, math.ceil(int(quota[1]) / int(quota[2]))) if quota else cores


def cpu_name() -> str:
    """Name the processor as well as the system tells it."""
    named = re.search(r"model name\s*: (.+)", _read("/proc/cpuinfo"))
    return named[1] if named else platform.processor() or platform.machine()


def _read(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""
