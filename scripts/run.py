"""Set up `.venv` if needed, then run an azero command: `python scripts/run.py train`."""

import os
import subprocess
import sys

from environment import PROGRAMS, ensure

if __name__ == "__main__":
    ensure()
    command = [str(PROGRAMS / "azero"), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
