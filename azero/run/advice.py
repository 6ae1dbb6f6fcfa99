"""The commands that a run or a sweep suggests when it stops."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from azero.agents.spec import read_spec
from azero.base.errors import InputError
from azero.games.board import largest_board
from azero.net.checkpoint import BEST
from azero.run.commands import command, override, path_text
from azero.run.config import RunConfig
from azero.run.resuming import to_repeat
from azero.run.tracking import console, page

_TO_PLAY = ("game._target_", "net._target_", "learner")
"""The classes without which a checkpoint cannot play."""


def say_how_to_go_on(folder: Path, config: RunConfig) -> None:
    """Print the command that resumes the run."""
    keys = {"run_dir": path_text(folder), **to_repeat(config)}
    again = command("train", *(override(key, value) for key, value in keys.items()))
    console.warn(f"stopped early. Every finished iteration is stored. To go on: {again}")


def say_what_to_try(folder: Path, config: RunConfig) -> None:
    """Print the commands that use the finished run."""
    code = [override(key, value) for key, value in to_repeat(config).items() if key in _TO_PLAY]
    player, board = _as_player(folder), largest_board(config.boards)
    console.say(f"\nReport: {folder / page.NAME}\nTry next:")
    console.say("  " + command("arena", override("players", [player]), *code))
    for name in ("analyze", "play"):
        console.say("  " + command(name, override("player", player), f"board={board}", *code))


def report_command(folders: Sequence[Path], configs: Sequence[RunConfig]) -> str:
    """Return the command that compares some runs, with the classes that it needs to play them."""
    words = [override("runs", [path_text(folder) for folder in folders])]
    own = [name for one in configs for key, name in to_repeat(one).items() if key in _TO_PLAY]
    if own:
        words.append(override("trust", list(dict.fromkeys(own))))
    return command("report", *words)


def _as_player(folder: Path) -> str:
    """Return the shortest spec that means this run, even if its folder is called `rules`."""
    text, best = path_text(folder), folder / BEST
    for spec in (text, f".{os.sep}{text}"):
        with contextlib.suppress(InputError):
            found = read_spec(spec).path
            if found and found.resolve() in (folder.resolve(), best.resolve()):
                return spec
    return path_text(best.absolute())
