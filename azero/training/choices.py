"""The built-in choices of the config groups, read without Hydra."""

from importlib import resources
from typing import Any

import yaml

from azero.base.settings import flatten

CONF = "azero._conf"


def choices(group: str) -> list[str]:
    """Name a group's choices."""
    files = resources.files(CONF).joinpath(group).iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def chosen_values(group: str, choice: str) -> dict[str, Any]:
    """Return the dotted keys that a choice sets. A recipe sets keys of other groups."""
    text = (resources.files(CONF) / group / f"{choice}.yaml").read_text("utf-8")
    return flatten(yaml.safe_load(text), "" if group == "recipe" else f"{group}.")
