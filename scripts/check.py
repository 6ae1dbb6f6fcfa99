"""Set up `.venv` if needed, then run every check and test.

`--quick` leaves the slow tests out. Any other argument goes to pytest.
"""

import subprocess
import sys
from subprocess import PIPE, STDOUT

from environment import PROGRAMS, ROOT, ensure

LINTERS = [
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["lint-imports", "--no-cache"],
    ["mypy"],
]
TESTS = ["pytest", "--quiet", "--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal"]


def lint(program: str, *arguments: str) -> bool:
    """Run a linter, and print what it says in one piece. Tell whether it passed."""
    done = subprocess.run(
        [PROGRAMS / program, *arguments], cwd=ROOT, stdout=PIPE, stderr=STDOUT, check=False
    )
    print("\n$", program, *arguments, flush=True)
    sys.stdout.buffer.write(done.stdout)
    sys.stdout.buffer.flush()
    return done.returncode == 0


if __name__ == "__main__":
    ensure("dev")
    chosen = ["-m=not slow" if argument == "--quick" else argument for argument in sys.argv[1:]]
    with subprocess.Popen([PROGRAMS / TESTS[0], *TESTS[1:], *chosen], cwd=ROOT) as tests:
        failed = [linter[0] for linter in LINTERS if not lint(*linter)]  # while the tests run
    if tests.returncode:
        failed.append("pytest")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
