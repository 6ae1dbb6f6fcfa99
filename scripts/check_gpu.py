"""Check a GPU, and print its figures: `python scripts/check_gpu.py [DEVICE [SECONDS [MINUTES]]]`.

`benchmarks/gpu.py` says what it measures.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    command = [sys.executable, "-m", "benchmarks.gpu", *sys.argv[1:]]
    sys.exit(subprocess.run(command, cwd=Path(__file__).resolve().parent.parent).returncode)
