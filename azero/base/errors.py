"""Errors that the command line shows as one short message, without a traceback."""

import difflib
from collections.abc import Iterable


class AzeroError(Exception):
    """Work could not go on. The message names the cause and the fix."""

    exit_status = 1


class InputError(AzeroError):
    """A setting, file or move given by the user cannot be used."""

    exit_status = 2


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
