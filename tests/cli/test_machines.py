"""An install that cannot be written to, a damaged cache of compiled kernels, and old Macs."""

import os
import runpy
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

HELP_AND_A_KERNEL = """
import sys, azero
from azero.cli.main import main
from azero.games.in_a_row.solver import _shift
assert "installed" in azero.__file__ and _shift(0, 1) == 0
if sys.argv[1:]:
    main()
"""


@pytest.fixture
def installed(tmp_path):
    """A copy of azero, laid out as in a wheel."""
    package = tmp_path / "installed" / "azero"
    for source, name in [("azero", ""), ("conf", "_conf"), ("checkpoints", "_checkpoints")]:
        shutil.copytree(ROOT / source, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    return package


def run_without_a_home(installed, *arguments):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_", "MPL"))}
    done = subprocess.run(
        [sys.executable, "-c", HELP_AND_A_KERNEL, *arguments],
        cwd=installed.parent,
        env=kept | {"HOME": os.devnull},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_no_folder_for_a_cache_is_needed(installed):
    for package in list(installed.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # a file in its place stops root too
    assert "budget.minutes" in run_without_a_home(installed, "train", "--help")


def test_empty_cache_files_are_made_again(installed):
    run_without_a_home(installed)
    for pattern in ("*.nbc", "*.nbi"):
        (cached,) = installed.rglob(pattern)
        cached.write_bytes(b"")
        run_without_a_home(installed)
        assert cached.stat().st_size


def test_a_mac_without_wheels_is_told_so():
    obstacle = runpy.run_path(str(ROOT / "scripts" / "environment.py"))["mac_obstacle"]
    assert "Intel" in obstacle("15.1", "x86_64") and "macOS 14" in obstacle("13.6.1", "arm64")
    assert obstacle("14.0", "arm64") == obstacle("26.1", "arm64") == obstacle("", "x86_64") == ""
