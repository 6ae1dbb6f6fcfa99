"""What the scripts that write the docs' figures share."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def azero(folder: Path, *arguments: str, **variables: str) -> str:
    """Run a command in `folder`, with more environment `variables`. Return what it prints."""
    print("azero", *arguments, flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"WANDB_MODE": "disabled"} | variables
    command = [sys.executable, "-m", "azero", *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
