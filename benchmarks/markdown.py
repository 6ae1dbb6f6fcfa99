"""How tables and scores are written."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def tally(match: Mapping[str, Any]) -> str:
    """Return the games that were won, drawn and lost."""
    return f"{match['wins']}/{match['draws']}/{match['losses']}"


def score(match: Mapping[str, Any]) -> str:
    """Return the score with its 95% interval."""
    low, high = match["score_interval"]
    return f"{match['score']:.2f} ({low:.2f}-{high:.2f})"


def span(values: Sequence[float], form: str) -> str:
    """Return the lowest and the highest of some values."""
    return f"{min(values):{form}}-{max(values):{form}}"
