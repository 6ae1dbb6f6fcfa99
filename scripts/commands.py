"""What the scripts that write the docs' figures share."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def azero(folder: Path, *arguments: str) -> None:
    """Run a command in `folder`."""
    print("azero", *arguments, flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "azero", *arguments, "wandb.mode=disabled"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
