"""The entry point: pick the command, and turn errors into messages and exit statuses."""

import errno
import importlib
import io
import os
import signal
import sys
from types import FrameType

from azero.base.errors import OUT_OF_MEMORY, AzeroError, InputError, clip, is_out_of_memory, suggest

COMMANDS = {
    "train": "learn a game by self-play",
    "arena": "play matches between players, and rate them",
    "analyze": "ask a player about positions",
    "play": "play against a player, in the terminal or a browser",
    "engine": "run a player as a Gomocup engine",
    "report": "compare runs on one page",
    "export": "write a network as an ONNX file",
    "bench": "measure the speed of self-play",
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
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        where = f"cannot use {clip(str(error.filename), 200)}: " if error.filename else ""
        print(f"azero: {where}{error.strerror or error}. Fix that, and try again.", file=sys.stderr)
        return 2 if error.filename and error.errno != errno.ENOSPC else 1
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        print(f"azero: {OUT_OF_MEMORY}", file=sys.stderr)
        return 1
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
