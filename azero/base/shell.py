"""Spell azero commands so that they can be pasted into a shell."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path


def command(*words: str) -> str:
    """Spell an azero command for this system's shell."""
    return shell_words("azero", *words)


def shell_words(*words: str) -> str:
    """Quote each word that needs it. The shells of Windows agree only on double quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(w if re.fullmatch(r"[\w.=:/\\+-]+", w) else enclose(w, '"') for w in words)


def override(key: str, value: str | Sequence[str]) -> str:
    """Spell an override that gives `key` exactly this text, or this list of texts."""
    if isinstance(value, str):
        plain = value != "null" and not value.startswith(("'", '"'))
        return f"{key}={_literal(value, plain)}"
    items = [_literal(text, not re.search(r"""[,\[\]{}'"]|^\s|\s$""", text)) for text in value]
    return f"{key}=[{','.join(items)}]"


def path_text(path: Path) -> str:
    """Spell a path so that it is taken neither for the home folder nor for a missing value."""
    return str(path.absolute() if str(path).startswith(("~", "???")) else path)


def enclose(text: str, mark: str) -> str:
    """Put `text` in quotes. For Hydra and for Windows, a backslash is special only before one."""
    escaped = re.sub(rf"(\\*)({mark}|\Z)", lambda m: m[1] * 2 + (m[2] and f"\\{mark}"), text)
    return mark + escaped + mark


def _literal(text: str, plain: bool) -> str:
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # else it would be an interpolation
    if plain:
        return text
    return enclose(text, "'" if sys.platform == "win32" else '"')
