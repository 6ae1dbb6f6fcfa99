"""The commands that a run suggests when it stops."""

import contextlib
import os
from pathlib import Path

from azero.agents.spec import read_spec
from azero.base.errors import InputError
from azero.games.board import largest_board
from azero.net.checkpoint import BEST
from azero.run.commands import command, override, path_text
from azero.run.config import RunConfig
from azero.run.resuming import to_repeat
from azero.run.tracking import console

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
    console.say(f"\nReport: {folder / 'report.html'}\nTry next:")
    console.say("  " + command("arena", override("players", [player]), *code))
    for name in ("analyze", "play"):
        console.say("  " + command(name, override("player", player), f"board={board}", *code))


def _as_player(folder: Path) -> str:
    """Return the shortest spec that means this run, even if its folder is called `rules`."""
    text, best = path_text(folder), folder / BEST
    for spec in (text, f".{os.sep}{text}"):
        with contextlib.suppress(InputError):
            found = read_spec(spec).path
            if found and found.resolve() in (folder.resolve(), best.resolve()):
                return spec
    return path_text(best.absolute())
