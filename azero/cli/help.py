"""A command's `--help`."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from azero.base.plugins import load_target
from azero.base.settings import Settings, flatten
from azero.learners.kind import learner_kinds
from azero.run.composing.composer import Composer
from azero.run.idle import unread_keys
from azero.workers.cluster import ClusterSettings

_FLAGS = """
Where a key's help offers auto, null means the same.

--cfg job         print the settings and stop
--config-dir DIR  look for config groups there too, beside . and ./conf"""


def help_text(usage: str, composer: Composer, settings: Settings, sweeps: bool) -> str:
    """List the groups, and the keys with the values that they have in `settings`."""
    width, indent = min(100, shutil.get_terminal_size().columns), " " * 6
    lines = [textwrap.dedent(usage).strip(), ""]
    if composer.groups:
        lines += [*(f"{own}={'|'.join(composer.choices(own))}" for own in composer.groups), ""]
    values = flatten(settings.model_dump())
    rows = [(key, values.get(key, {}), purpose) for key, _, purpose in settings.described()]
    if "learner" in composer.groups:
        lines += [f"The keys for learner={values['learner']}. Choose another to see its keys.", ""]
        rows = list(_for_learner(rows, values))
    for key, value, purpose in sorted(rows, key=lambda row: _rank(row[0])):
        lines.append(f"{key}={_as_typed(value)}")
        lines += textwrap.wrap(purpose, width, initial_indent=indent, subsequent_indent=indent)
    lines.append(_FLAGS)
    if sweeps:
        lines.append("-m                sweep over values, as in seed=0,1,2")
    return "\n".join(lines)


def _for_learner(
    rows: list[tuple[str, Any, str]], values: Mapping[str, Any]
) -> Iterator[tuple[str, Any, str]]:
    """Leave out other learners' keys, and add the arguments of the user's own."""
    name = values["learner"]
    hidden = {"learner_arguments", *unread_keys(name, [key for key, _, _ in rows])}
    yield from (row for row in rows if row[0] not in hidden)
    if name in learner_kinds():
        return
    for own in list(inspect.signature(load_target(name)).parameters.values())[1:]:
        if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD):
            default = "???" if own.default is own.empty else own.default
            value = values.get(f"learner_arguments.{own.name}", default)
            yield f"+learner.{own.name}", value, f"An argument of {name}."


def _as_typed(value: Any) -> str:
    try:
        text = yaml.safe_dump(value, default_flow_style=True, width=1000).splitlines()[0]
    except yaml.YAMLError:
        text = repr(value)
    return text.replace(", ", ",")


def _rank(key: str) -> int:
    """Order the keys: the command's own, then where it runs, then the groups."""
    if key in ClusterSettings.model_fields:
        return 1
    return 2 if "." in key and not key.startswith(("budget.", "+")) else 0
