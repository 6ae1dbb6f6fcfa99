"""Let users type paths, moves, classes and player specs as they are.

Hydra's grammar refuses `=`, `~`, brackets and accents in a bare value, and reads `007` as a
number. So the values of text settings are quoted before Hydra sees them.
"""

import re
from collections.abc import Sequence
from typing import Any, get_args, get_origin

from azero.base.errors import InputError, clip
from azero.base.shell import enclose
from azero.config.composer import Composer
from azero.config.given import LISTS, PARTS, full_key, names_class
from azero.config.sources import choice_name

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ITEM = re.compile(rf"\s*({_QUOTED})\s*(?=,|$)|((?:\[[^\]]*\]|\$\{{[^}}]*\}}|[^,])*)")
_SWEEP_FUNCTION = re.compile(r"(range|shuffle|sort|tag|glob)\(.*\)")
_HYDRA_PATHS = {"hydra.run.dir": str, "hydra.sweep.dir": str, "hydra.sweep.subdir": str}


def key_of(override: str) -> str:
    """Return the key that an override sets, without Hydra's prefixes."""
    return override.partition("=")[0].lstrip("+~")


def for_hydra(overrides: Sequence[str], composer: Composer, sweep: bool) -> list[str]:
    """Spell what the user typed in Hydra's grammar."""
    kinds = {key: kind for key, kind, _ in composer.settings.described()} | _HYDRA_PATHS
    lines = []
    for override in overrides:
        line = _spelled_out(override, kinds, composer.groups)
        key = key_of(line)
        lines.append(line if key in composer.groups else _protect(line, kinds.get(key), sweep))
    return lines


def _spelled_out(override: str, kinds: dict[str, Any], groups: Sequence[str]) -> str:
    """Read `net=my.Net` as `net._target_=my.Net`, `gate=false` as `gate=off`, and so on."""
    written, equals, value = override.partition("=")
    key = key_of(override)
    if written.startswith("~"):
        return f"~{full_key(key, None)}{equals}{value}"
    if not equals:
        raise InputError(f"cannot read '{clip(override)}'. Write settings as key=value.")
    classes = [word for word in value.split(",") if word != "null"]
    if f"{key}._target_" in kinds and classes and all(map(names_class, classes)):
        return f"{key}._target_={value}"
    key = full_key(key, None)
    if key in groups and not value.startswith("{"):
        return f"{key}={','.join(choice_name(key, word) for word in value.split(','))}"
    if key in kinds:
        return f"{key}={value}"
    is_argument = "." in key and key.partition(".")[0] in (*PARTS, "learner_arguments")
    if key.startswith(tuple(LISTS.values())) or (is_argument and written.startswith("+")):
        return f"++{key}={value}"  # an experiment may have set it already
    return f"{written.removesuffix(key_of(override))}{key}={value}"


def _protect(override: str, kind: Any, sweep: bool) -> str:
    """Quote the value of an override whose setting has the type `kind`, if that is text."""
    key, equals, value = override.partition("=")
    if not equals or not (kind is str or str in get_args(kind)) or get_origin(kind) is dict:
        return override
    if sweep and _SWEEP_FUNCTION.fullmatch(value):
        return override
    values = _split(re.sub(r"^choice\((.*)\)$", r"\1", value)) if sweep else [value]
    return f"{key}=" + ",".join(_quote_value(key, text, kind) for text in values)


def _quote_value(key: str, text: str, kind: Any) -> str:
    if text == "null":
        return text
    if get_origin(kind) is not list:
        return _quote(text)
    text = text.strip()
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
    items = []
    start = 0
    while start <= len(text) and (match := _ITEM.match(text, start)):
        items.append(match[0].strip())
        start = match.end() + 1
    return items


def _quote(text: str) -> str:
    return text if re.fullmatch(_QUOTED, text) else enclose(text, "'")
