"""The outside programs, libraries and solved positions that some rows need."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

_DEBIAN_GAMES = "/usr/games"


def search_path(folders: Sequence[Path]) -> str:
    """Return a PATH that also finds the programs in these folders."""
    return os.pathsep.join([*map(str, folders), os.environ.get("PATH", ""), _DEBIAN_GAMES])


@dataclass(frozen=True)
class Program:
    """A command that must be installed."""

    name: str

    def missing(self, folders: Sequence[Path]) -> str:
        if shutil.which(self.name, path=search_path(folders)):
            return ""
        return f"the program {self.name} is neither on the PATH nor in a folder of --judges"


@dataclass(frozen=True)
class Data:
    """A file or folder of outside data."""

    name: str

    def find(self, folders: Sequence[Path]) -> Path | None:
        paths = (folder / self.name for folder in folders)
        return next((path for path in paths if path.exists()), None)

    def missing(self, folders: Sequence[Path]) -> str:
        return "" if self.find(folders) else f"no folder of --judges holds {self.name}"


@dataclass(frozen=True)
class Library:
    """A module that one of azero's extras installs."""

    name: str
    extra: str

    def missing(self, folders: Sequence[Path]) -> str:
        return "" if find_spec(self.name) else f'it needs pip install ".[{self.extra}]"'


Judge = Program | Data | Library

MCTX = Library("pgx", "bench")
PYTHON_CHESS = Library("chess", "chess")
OPENSPIEL = Library("pyspiel", "openspiel")
STABLE_BASELINES = Library("sb3_contrib", "rl")
TASKSET = Program("taskset")

GNU_GO = Program("gnugo")
GRHINO = Program("gtp-rhino")
KATAGO = Program("katago")
STOCKFISH = Program("stockfish")
FAIRY_STOCKFISH = Program("fairy-stockfish")
RAPFI = Program("pbrain-rapfi")

ALPHAZERO_GOMOKU = Data("alphazero-gomoku")
KATAGO_NETWORK = Data("g170-b6c96-s175395328-d26788732.bin.gz")
PONS = Data("connect4/pons.csv")
SOLVED_HEX = Data("hex/openings.txt")
XOT = Data("othello/xot.txt")

ALPHAZERO_GOMOKU_PLAYER = f"engine:python {ALPHAZERO_GOMOKU.name}/engine.py"
GNU_GO_PLAYER = (
    "gtp:gnugo --mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
)
