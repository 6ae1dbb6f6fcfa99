"""The entry point: pick the command, and turn errors into messages and exit statuses."""

import errno
import gc
import importlib
import io
import logging
import os
import signal
import sys
import traceback
from types import FrameType

from azero.base.errors import (
    OUT_OF_MEMORY,
    AzeroError,
    InputError,
    OwnCodeError,
    clip,
    is_out_of_memory,
    suggest,
)
from azero.base.machine import collect_rarely
from azero.base.plugins import naming_own_code

COMMANDS = {
    "train": "learn a game by self-play",
    "arena": "play matches between players, and rate them",
    "analyze": "ask a player about positions",
    "play": "play against a player, in the terminal or a browser",
    "engine": "run a player as a Gomocup, GTP or UCI engine",
    "report": "rank runs by playing strength",
    "export": "write a network as an ONNX file",
    "bench": "measure the speed of self-play",
}
TRACEBACK = "AZERO_TRACEBACK"
"""The environment variable that adds the traceback to an error's message."""


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which stops the work as Ctrl-C does."""


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # as its notes on a read-only home
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    collect_rarely()
    status = run(sys.argv[1:])
    gc.freeze()  # or Python takes a second to search all of torch and Numba as it ends
    sys.exit(status)


def pbrain() -> None:
    """Run `azero engine` as `pbrain-azero`, which is the kind of name that Piskvork asks for."""
    sys.argv.insert(1, "engine")
    main()


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with naming_own_code():
            _dispatch(arguments)
    except AzeroError as error:
        _show(error)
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


def _show(error: AzeroError) -> None:
    wanted = os.environ.get(TRACEBACK, "0") not in ("", "0")
    if wanted:
        traceback.print_exception(error.__cause__ or error)
    print(f"azero: {error}", file=sys.stderr)
    if isinstance(error, OwnCodeError) and not wanted:
        print(f"Set {TRACEBACK}=1 in the environment for the traceback.", file=sys.stderr)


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
