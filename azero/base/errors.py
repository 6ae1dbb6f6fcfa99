"""Errors that the command line shows as one short message, without a traceback."""

import difflib
from collections.abc import Iterable


class AzeroError(Exception):
    """Work could not go on. The message names the cause and the fix."""

    exit_status = 1


class InputError(AzeroError):
    """A setting, file or move given by the user cannot be used."""

    exit_status = 2


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean X?" for the choice nearest to `word`, or "" if none is near."""
    close = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.7)
    return f" Did you mean {close[0]}?" if close else ""


def clip(text: str, limit: int = 60) -> str:
    """Make untrusted text fit to quote in a message: short, and free of control characters."""
    shown = "".join(char if char.isprintable() else "?" for char in text[:limit])
    return shown + "..." if len(text) > limit else shown
