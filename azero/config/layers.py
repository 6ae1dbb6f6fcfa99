"""Which file or override gave each key, and which of them wins.

Hydra merges its defaults list in a fixed order. Here a choice such as `search=puct` takes effect
where it was made: above every file if it was typed, and just below the file that names it.
"""

from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.defaults_list import DefaultsList
from hydra.core.default_element import ResultDefault
from omegaconf import OmegaConf

from azero.base.settings import Settings, flatten
from azero.config.given import Given, Origin
from azero.config.sources import PRIMARY, USER

_PLACED = ("learner", "recipe", "game", "search", "gate")
"""Of two choices that are made in one place, the later one here wins."""


def given_by(loader: ConfigLoaderImpl, found: DefaultsList, known: type[Settings]) -> Given:
    """Lay the files of a defaults list, and then its overrides, over one another."""
    given, layers = Given(), []
    for entry in _in_order(found):
        loaded = loader.repository.load_config(entry.config_path or "")
        assert loaded
        nested: Any = OmegaConf.to_container(loaded.config)
        nested.pop("defaults", None)
        values = flatten(nested, f"{entry.package}." if entry.package else "")
        if _group(entry) == "learner" and loaded.provider != USER:
            given = given.overlaid(values, Origin.IMPLIED)  # its own defaults lie below all else
            values = {"learner": values["learner"]}
        origin = _origin(_group(entry), loaded.provider, loader, found)
        layers.append((_group(entry), values, origin))
    for group, values, origin in layers:
        if group == "experiment_learner" and origin < Origin.FILE:  # the user's experiment wins
            values = {k: own for k, own in values.items() if given.origins.get(k) != Origin.FILE}
        given = given.amended(values, origin, known)
    return _overridden(given, found, known)


def _overridden(given: Given, found: DefaultsList, known: type[Settings]) -> Given:
    typed: dict[str, Any] = {}
    for override in found.config_overrides:
        key = override.key_or_group
        if override.is_delete():
            given = given.overlaid({key: None}, Origin.TYPED).without(key.__eq__)
        else:
            typed |= flatten({key: override.value()})
    for group in ("hydra/launcher", "hydra/sweeper"):
        if group in found.overrides.override_choices:
            typed[f"{group.replace('/', '.')}._target_"] = group
    return given.amended(typed, Origin.TYPED, known)


def _group(entry: ResultDefault) -> str:
    return (entry.config_path or "").partition("/")[0]


def _in_order(found: DefaultsList) -> list[ResultDefault]:
    entries = [entry for entry in found.defaults if _group(entry) not in ("hydra", PRIMARY)]
    for group in _PLACED:
        if chooser := found.overrides.override_metadata.get(group):
            own = [entry for entry in entries if _group(entry) == group]
            entries = [entry for entry in entries if _group(entry) != group]
            paths, file = [entry.config_path for entry in entries], chooser.containing_config_path
            place = paths.index(file) if file in paths else len(paths)
            entries[place:place] = own
    return entries


def _origin(group: str, provider: str, loader: ConfigLoaderImpl, found: DefaultsList) -> Origin:
    chooser = found.overrides.override_metadata.get(group.removesuffix("_learner"))
    if chooser is None and group == "experiment_learner":
        return Origin.FITTED
    if chooser is None and group in ("experiment", "learner"):
        return Origin.IMPLIED
    if provider == USER:
        return Origin.FILE
    if chooser is None or group in ("experiment", "experiment_learner", "recipe"):
        return Origin.SHIPPED
    if chooser.containing_config_path is None:
        return Origin.TYPED
    file = loader.repository.load_config(chooser.containing_config_path)
    return Origin.FILE if file and file.provider == USER else Origin.SHIPPED
