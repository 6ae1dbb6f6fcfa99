"""Let users type paths, moves and player specs as they are.

Hydra's grammar refuses `=`, `~`, brackets and accents in a bare value, and reads `007` as a
number. So the values of text settings are quoted before Hydra sees them.
"""

import re
from typing import Any, get_args, get_origin

from azero.base.errors import InputError, clip

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ITEM = re.compile(rf"\s*({_QUOTED})\s*(?=,|$)|((?:\[[^\]]*\]|[^,])*)")


def key_of(override: str) -> str:
    """Return the key that an override sets, without Hydra's prefixes."""
    return override.partition("=")[0].lstrip("+~")


def protect(override: str, kind: Any, sweep: bool) -> str:
    """Quote the value of an override whose setting has the type `kind`, if that is text."""
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise InputError(f"cannot read '{clip(override)}'. Write settings as key=value.")
    is_list = get_origin(kind) is list
    if not (kind is str or str in get_args(kind)) or value == "null":
        return override
    if not is_list:
        return f"{key}=" + ",".join(map(_quote, _split(value) if sweep else [value]))
    lists = _split(value) if sweep else [value.strip()]
    return f"{key}=" + ",".join(_quote_list(key, text) for text in lists)


def _quote_list(key: str, text: str) -> str:
    if text.startswith("["):
        if not text.endswith("]"):
            raise InputError(
                f"{key}={clip(text)} lacks its closing bracket. "
                f"Leave out spaces, or quote it all: '{key}=[a, b]'."
            )
        text = text[1:-1]
    return "[" + ",".join(_quote(item) for item in _split(text) if item) + "]"


def _split(text: str) -> list[str]:
    """Split at the commas that stand outside quotes and brackets."""
    items, start = [], 0
    while start <= len(text) and (found := _ITEM.match(text, start)):
        items.append(found[0].strip())
        start = found.end() + 1
    return items


def _quote(text: str) -> str:
    if re.fullmatch(_QUOTED, text):
        return text
    # In Hydra's strings, a backslash is special only before a quote.
    escaped = re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text)
    return f"'{escaped}'"
