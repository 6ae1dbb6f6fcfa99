"""A command's `--help`."""

import shutil
import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from azero.cli.command import Command
from azero.training.choices import choices
from azero.workers.cluster import ClusterSettings


def help_text(command: Command[Any], defaults: Mapping[str, Any]) -> str:
    """List the groups, and the keys with their `defaults`."""
    width, indent = min(100, shutil.get_terminal_size().columns), " " * 6
    lines = [textwrap.dedent(command.usage).strip(), ""]
    lines += [f"{group}={'|'.join(choices(group))}" for group in command.groups]
    lines += [""] * bool(command.groups)
    for key, _, purpose in sorted(command.settings.described(), key=lambda row: _rank(row[0])):
        value = yaml.safe_dump(defaults[key], default_flow_style=True).splitlines()[0]
        lines.append(f"{key}={value.replace(', ', ',')}")
        lines += textwrap.wrap(purpose, width, initial_indent=indent, subsequent_indent=indent)
    lines += ["", "Where a key's help offers auto, null means the same."]
    lines += ["", "--cfg job         print the settings and stop"]
    lines += ["--config-dir DIR  look for config groups there too, beside . and ./conf"]
    lines += ["-m                sweep over values, as in seed=0,1,2"] * bool(command.folder_key)
    return "\n".join(lines)


def _rank(key: str) -> int:
    """Order the keys: the command's own, then where it runs, then the groups."""
    return 1 if key in ClusterSettings.model_fields else 2 * ("." in key and "budget" not in key)
