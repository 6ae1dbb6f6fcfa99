"""A container's limits, read from copies of the files that Linux shows."""

import os
import subprocess
import sys
from subprocess import PIPE

import psutil
import pytest

from azero.base import machine

GB = 2**30
LAYOUTS = {
    "version 2, in a container": (
        "0::/",
        {"cpu.max": "250000 100000", "memory.max": GB},
    ),
    "version 2, limited further up": (
        "0::/job/step",
        {
            "job/cpu.max": "300000 100000",
            "job/memory.max": GB,
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
        },
    ),
    "version 1, in a container that shows only its own group": (
        "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n3:cpuset:/other\n0::/",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 150000,
            "cpu,cpuacct/cpu.cfs_period_us": 50000,
            "memory/memory.limit_in_bytes": GB,
        },
    ),
}
UNLIMITED = {
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 9223372036854771712,
}


@pytest.fixture
def limits(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.delenv(machine.CORES, raising=False)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)

    def read(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        return machine.core_count(), machine.memory_bytes()

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_quotas_are_heeded(limits, layout):
    assert limits(*LAYOUTS[layout]) == (3, GB)


def test_without_a_quota_the_whole_machine_counts(limits):
    whole = (64, psutil.virtual_memory().total)
    assert limits("", {}) == limits("2:cpu:/\n1:memory:/", UNLIMITED) == whole


def test_cpu_time_counts_what_a_child_reports_of_itself():
    code = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\ninput()"
    before = machine.cpu_seconds()
    with subprocess.Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE) as child:
        child.stdout.readline()
        assert machine.cpu_seconds() - before >= 0.28
        child.communicate(b"\n")
