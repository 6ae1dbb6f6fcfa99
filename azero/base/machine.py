"""What this machine offers."""

import gc
import math
import os
import platform
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

WORKER_INDEX = "AZERO_WORKER"
"""The environment variable that tells a pool's worker its number."""
RAY_TASK = "AZERO_RAY_TASK"
"""The environment variable that is set in a Ray task, which sees its one GPU as `cuda:0`."""
CORES = "AZERO_CORES"
"""The environment variable that caps the cores used. A parallel sweep sets it for each job."""
START_SECONDS = "AZERO_START_SECONDS"
"""The environment variable that lets `azero engine` load for so long before it answers START."""

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """Count the cores this process may use, heeding its affinity and a container's quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    if os.environ.get(CORES, "").isdecimal():
        cores = min(cores, max(1, int(os.environ[CORES])))
    for group in _control_groups("cpu"):
        version_1 = f"{_read(group / 'cpu.cfs_quota_us')} {_read(group / 'cpu.cfs_period_us')}"
        if quota := re.fullmatch(r"(\d+) (\d+)", _read(group / "cpu.max") or version_1):
            cores = min(cores, math.ceil(int(quota[1]) / int(quota[2])))
    return cores


def memory_bytes() -> int:
    """Return the memory this process and its workers may use, heeding a container's limit."""
    names = "memory.max", "memory.limit_in_bytes"
    limits = [_read(group / name) for group in _control_groups("memory") for name in names]
    return min([psutil.virtual_memory().total, *map(int, filter(str.isdecimal, limits))])


def cpu_name() -> str:
    """Name the processor as well as the system tells it."""
    named = re.search(r"model name\s*: (.+)", _read(Path("/proc/cpuinfo")))
    return named[1] if named else platform.processor() or platform.machine()


def cpu_seconds() -> float:
    """Return the CPU time that this process and its living descendants have used."""
    seconds = time.process_time()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = child.cpu_times()
            seconds += times.user + times.system
    return seconds


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of those above it, whose limits all apply."""
    for controllers, path in re.findall(r"(?m)^\d+:(.*?):/(.*)$", _read(_MEMBERSHIP)):
        if not controllers or controller in controllers.split(","):  # version 2 names none
            for group in (Path(path), *Path(path).parents):
                yield _CGROUPS / controllers / group


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def collect_rarely() -> None:
    """For azero's own processes. Imports and compiling make many objects, and little garbage."""
    gc.set_threshold(50_000, 50)
