"""What a run was made with: versions, commits and hardware."""

import importlib.metadata
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from azero.base.machine import core_count, cpu_name


def provenance(device: str) -> dict[str, Any]:
    """Describe this process and its machine."""
    import torch

    gpus = torch.cuda.device_count() if device.startswith("cuda") else 0
    packages = {dist.name: dist.version for dist in importlib.metadata.distributions() if dist.name}
    return {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "command": sys.argv,
        "git": {"azero": _commit(Path(__file__)), "working_folder": _commit(Path.cwd())},
        "hardware": {
            "cpu": cpu_name(),
            "cores": core_count(),
            "device": device,
            "gpus": [torch.cuda.get_device_name(index) for index in range(gpus)],
        },
        "platform": platform.platform(),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }


def _commit(path: Path) -> str | None:
    """Return the commit of the repository that tracks `path`, with "-dirty" after changes."""
    folder = path if path.is_dir() else path.parent

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=10).stdout.decode()

    try:
        git("ls-files", "--error-unmatch", str(path))
        return git("describe", "--always", "--dirty", "--abbrev=40", "--exclude=*").strip()
    except (OSError, subprocess.SubprocessError, UnicodeError):
        return None
