"""Set up `.venv` if needed, then run every check and test.

`--quick` leaves the slow tests out. Any other argument goes to pytest.
"""

import subprocess
import sys

from environment import PROGRAMS, ROOT, ensure

CHECKS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["lint-imports", "--no-cache"],
    ["mypy"],
    [
        "pytest",
        "--quiet",
        "--numprocesses=auto",
        "--maxprocesses=8",
        "--dist=worksteal",
        *("-m=not slow" if argument == "--quick" else argument for argument in sys.argv[1:]),
    ],
]

if __name__ == "__main__":
    ensure("dev")
    failed = []
    for program, *arguments in CHECKS:
        print("$", program, *arguments, flush=True)
        if subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
            failed.append(program)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
