"""Errors that the command line shows as one short message, without a traceback."""

import difflib
import traceback
from collections.abc import Iterable
from typing import Any, Self


class WorkerError(Exception):
    """An exception in another process, as the text of its traceback."""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        """Return what can be sent of `error`."""
        return cls("\n" + "".join(traceback.format_exception(error)).rstrip())


class AzeroError(Exception):
    """Work could not go on. The message names the cause and the fix."""

    exit_status = 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Keep the cause on the way from a worker, which pickle alone would drop."""
        cause = self.__cause__
        if cause and not isinstance(cause, WorkerError):
            cause = WorkerError.of(cause)
        return type(self), self.args, vars(self) | {"__cause__": cause}


class InputError(AzeroError):
    """A setting, file or move given by the user cannot be used."""

    exit_status = 2


class OwnCodeError(InputError):
    """The user's own code raised an exception, which is this one's cause."""


OUT_OF_MEMORY = "out of memory. Use smaller batches, a smaller network or fewer workers."


def is_out_of_memory(error: BaseException) -> bool:
    """Recognise Python's own error, and those of torch on a CPU and on a GPU."""
    words = ("out of memory", "can't allocate memory")
    from_torch = isinstance(error, RuntimeError) and any(word in str(error) for word in words)
    return isinstance(error, MemoryError) or from_torch


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean X?" for the choice nearest to `word`, or "" if none is near."""
    close = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.7)
    return f" Did you mean {close[0]}?" if close else ""


def clip(text: str, limit: int = 60) -> str:
    """Make untrusted text fit to quote in a message: short, and free of control characters."""
    shown = "".join(char if char.isprintable() else "?" for char in text[:limit])
    return shown + "..." if len(text) > limit else shown


def untrusted(finding: str, remedy: str) -> InputError:
    """Word the refusal of code that only a file names. Loading a file must never run code."""
    return InputError(f"{finding}. azero runs only code that you name. If you trust it, {remedy}")
