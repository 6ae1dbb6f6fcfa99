"""What the scripts that write the docs' figures share."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def azero(folder: Path, *arguments: str, source: Path | None = None) -> str:
    """Run a command in `folder`, and return what it prints. `source` is another checkout to run."""
    print("azero", *arguments, flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    untracked = [] if arguments[0] == "analyze" else ["wandb.mode=disabled"]
    command = [sys.executable, "-m", "azero", *arguments, *untracked]
    variables = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    return subprocess.check_output(command, cwd=folder, env=variables, text=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
