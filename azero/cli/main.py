"""The entry point: pick the command, and turn errors into messages and exit statuses."""

import importlib
import io
import os
import signal
import sys
from types import FrameType

from azero.base.errors import AzeroError, InputError, clip, suggest

COMMANDS = {
    "train": "learn a game by self-play",
    "arena": "play matches between players, and rate them",
    "analyze": "ask a player about positions",
    "report": "compare runs on one page",
}


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which stops the work as Ctrl-C does."""


def main() -> None:
    """Run the command line."""
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        _dispatch(arguments)
    except AzeroError as error:
        print(f"azero: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt as interrupt:
        return 143 if isinstance(interrupt, _Terminated) else 130
    except MemoryError:
        print("azero: out of memory. Use smaller batches or fewer workers.", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _dispatch(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help", "help"):
        print("usage: azero COMMAND [key=value ...]\n")
        print("\n".join(f"  {command:<9}{purpose}" for command, purpose in COMMANDS.items()))
        print("\n`azero COMMAND --help` lists a command's keys.")
    elif name == "--version":
        print(importlib.import_module("importlib.metadata").version("azero"))
    elif name in COMMANDS:
        importlib.import_module(f"azero.cli.{name}").COMMAND.main(arguments[1:])
    else:
        raise InputError(
            f"unknown command {clip(name)}.{suggest(name, COMMANDS)} "
            f"The commands are {', '.join(COMMANDS)}."
        )


def _terminate(number: int, frame: FrameType | None) -> None:
    raise _Terminated
