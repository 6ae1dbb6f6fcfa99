"""Set up the project's own environment in `.venv`, from pinned versions."""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def ensure(extra: str = "") -> None:
    """Install azero with an extra, unless that was done since the requirements last changed."""
    version = sys.version_info[:2]
    if not (3, 11) <= version <= (3, 13):
        sys.exit("azero needs Python 3.11, 3.12 or 3.13, and this is {}.{}.".format(*version))
    if obstacle := mac_obstacle(platform.mac_ver()[0], platform.machine()):
        sys.exit(obstacle)
    # pip compiles nothing here, so each module must be allowed to keep its bytecode on first use.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    constraints = ROOT / "scripts" / "constraints.txt"
    wanted = constraints.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    stamp = ROOT / ".venv" / f"installed-{extra}-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Setting up .venv. The first time, this takes a few minutes.", flush=True)
    install = ["-m", "pip", "install", "--quiet", "--no-compile", "--constraint", str(constraints)]
    try:
        if not any(PROGRAMS.glob("pip*")):
            venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
        project = f".[{extra}]" if extra else "."
        subprocess.run([PROGRAMS / "python", *install, "--editable", project], cwd=ROOT, check=True)
    except subprocess.CalledProcessError:
        sys.exit("Setting up .venv failed. Fix what is named above, and run this again.")
    stamp.touch()


def mac_obstacle(release: str, processor: str) -> str:
    """Say why the pinned versions cannot be installed on this Mac. Elsewhere `release` is empty."""
    if release and processor != "arm64":
        return (
            "azero needs torch 2.4 or later, which has no wheels for Intel Macs. On Apple silicon, "
            "use a Python built for arm64. On an Intel Mac, use a Linux container."
        )
    if release and int(release.split(".")[0]) < 14:
        return (
            f"The pinned versions need macOS 14 or later, and this is {release}. In an environment "
            "of your own, `pip install .` takes older versions, which are untested."
        )
    return ""
