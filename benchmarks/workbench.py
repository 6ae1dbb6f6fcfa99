"""Run azero as a user does, in a benchmark's working folder."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.judges import Data, search_path

ROOT = Path(__file__).resolve().parent.parent
_MATCH_KEYS = ("games", "wins", "draws", "losses", "score", "score_interval")
_SECONDS_BETWEEN_LOOKS = 2


class CommandFailedError(Exception):
    """A command ended with an error, which it has printed."""


class Workbench:
    """Runs the commands of one row, and remembers them."""

    def __init__(self, folder: Path, judges: Sequence[Path]) -> None:
        self.folder = folder
        self.judges = judges
        self.commands: list[str] = []
        self.peak_bytes = 0
        """The most resident memory that one command held, over all its processes."""
        folder.mkdir(parents=True, exist_ok=True)

    def link(self, data: Data) -> None:
        """Make outside data appear in the folder, so that no command names a machine's paths."""
        link = self.folder / data.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(str(data.find(self.judges)))

    def run(self, command: str, **variables: str) -> str:
        """Run a command with more environment variables, and return what it prints."""
        print(f"  {command}", flush=True)
        if command not in self.commands:
            self.commands.append(command)
        environment = self.environment() | variables
        with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
            words = shlex.split(command)
            process = subprocess.Popen(words, cwd=self.folder, env=environment, stdout=output)
            with process:
                self._watch(process)
            output.seek(0)
            printed = output.read()
        if process.returncode:
            raise CommandFailedError(f"`{command}` ended with status {process.returncode}")
        return printed

    def environment(self) -> dict[str, str]:
        """Return an environment with this Python, the judges, and the modules of this checkout."""
        return os.environ | {
            "PATH": search_path([Path(sys.executable).parent, *self.judges]),
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "docs" / "examples")]),
            "WANDB_MODE": "disabled",
        }

    def read(self, name: str) -> Any:
        """Return the content of a JSON file in the folder."""
        return json.loads((self.folder / name).read_bytes())

    def arena(self, players: Sequence[str], settings: str = "") -> Any:
        """Play a tournament, and return its `results.json`."""
        listed = shlex.quote(f"players=[{','.join(players)}]")
        self.run(f"azero arena {listed} {settings} out=arena")
        return self.read("arena/results.json")

    def match(self, player: str, opponent: str, settings: str) -> dict[str, Any]:
        """Play one match, and return its result from the player's side."""
        (match,) = self.arena([player, opponent], f"{settings} seed=1 verdict=false")["matches"]
        return {key: match[key] for key in _MATCH_KEYS}

    def mistake_rate(self, player: str, positions: Data, settings: str = "") -> float:
        """Return the share of solved positions in which the player's move is none of the best."""
        command = f"azero analyze player={player} positions={positions.name} out=answers.jsonl"
        printed = self.run(f"{command} {settings}".strip())
        _, count, mistakes, _ = printed.splitlines()[-1].split()
        return int(mistakes) / int(count)

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while True:
            try:
                process.wait(_SECONDS_BETWEEN_LOOKS)
                return
            except subprocess.TimeoutExpired:
                self.peak_bytes = max(self.peak_bytes, _resident_bytes(process.pid))


def _resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            total += process.memory_info().rss
    return total
