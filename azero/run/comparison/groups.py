"""Sort runs into groups that differ only in their seed, and name each by what sets it apart."""

import functools
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from azero.base.settings import flatten
from azero.run.config import RunConfig
from azero.run.idle import idle_keys
from azero.run.tracking.run_data import RunData

_NAMES = ("experiment", "recipe")
"""These only name a set of other settings."""
_INCIDENTAL = (
    *("seed", "run_dir", "workers", "cluster", "ray_address", "trainer.threads", "trust"),
    *("wandb", "checkpoints", "summary_games", "probe.every", "ppo.tensorboard", *_NAMES),
)
"""Keys, and groups of keys, that change nothing that a run learns or measures."""


@dataclass(frozen=True)
class Group:
    """Runs with the same settings."""

    name: str
    runs: list[RunData]
    differences: dict[str, str]
    """Its settings that are neither the default nor shared by all groups."""

    @property
    def finished(self) -> list[RunData]:
        """The runs whose budget is spent."""
        return [run for run in self.runs if run.finished]

    @property
    def counted(self) -> list[RunData]:
        """The runs that make its mean. Unfinished ones count only while there are no others."""
        return self.finished or self.runs

    def measuring(self, metric: str) -> list[RunData]:
        """Return the runs that have numbers for a metric."""
        return [run for run in self.runs if metric in run.numbers]

    @property
    def short_name(self) -> str:
        """Its name in a figure."""
        name = self.name.removeprefix("experiment=")
        return name if self.finished else f"{name} (unfinished)"


def group_runs(runs: Sequence[RunData]) -> list[Group]:
    """Return the groups, in the order of their first runs."""
    members: dict[frozenset[tuple[str, str]], list[RunData]] = defaultdict(list)
    for run in runs:
        members[frozenset(_effective(run).items())].append(run)
    groups = list(members.values())
    settings = [_effective(group[0]) for group in groups]
    titles = _titles(groups)
    namesakes = defaultdict(list)
    for title, own in zip(titles, settings, strict=True):
        namesakes[title].append(own)
    needed = {title: _differing(alike) for title, alike in namesakes.items()}
    differing = _differing(settings)
    return [
        Group(_name(title, _pick(own, needed[title])), group, _changed(_pick(own, differing)))
        for group, title, own in zip(groups, titles, settings, strict=True)
    ]


def with_defaults(run: RunData) -> dict[str, Any]:
    """Return a run's settings, and the defaults of the keys that are newer than the run."""
    return _defaults() | run.settings


def spell(value: Any) -> str:
    """Spell a setting's value as on the command line."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")


@functools.cache
def _defaults() -> dict[str, Any]:
    return flatten(RunConfig().model_dump())


def _effective(run: RunData) -> dict[str, str]:
    """Return the settings that bear on a run's results."""
    values = with_defaults(run)
    values["device"] = str(values["device"]).partition(":")[0]
    idle = idle_keys(values | {"probe.every": 1})  # the probe's keys count, however seldom it ran
    return {
        key: spell(value)
        for key, value in values.items()
        if key not in idle and not key.startswith(_INCIDENTAL)
    }


def _titles(groups: Sequence[Sequence[RunData]]) -> list[str]:
    """Name each group by its experiment and its recipe, where those tell runs apart."""
    words: list[list[str]] = [[] for _ in groups]
    for key in _NAMES:
        names = [frozenset(spell(with_defaults(run)[key]) for run in group) for group in groups]
        uses = Counter(name for distinct in set(names) for name in distinct)
        if len(uses) > 1 and max(uses.values()) == 1:  # else "a" and "a,b" would differ in secret
            for title, own in zip(words, names, strict=True):
                title.append(f"{key}={','.join(sorted(own))}")
    return [" ".join(title) for title in words]


def _differing(settings: Sequence[Mapping[str, str]]) -> set[str]:
    """Return the keys whose values differ. Only the arguments of a user's class can be missing."""
    keys = {key for own in settings for key in own}
    built_in = {key: {own[key] for own in settings if key in own} for key in keys & {*_defaults()}}
    arguments = {key: {own.get(key) for own in settings} for key in keys - built_in.keys()}
    return {key for key, values in (built_in | arguments).items() if len(values) > 1}


def _pick(settings: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {key: value for key, value in settings.items() if key in keys}


def _changed(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in settings.items() if value != spell(_defaults().get(key))}


def _name(title: str, settings: Mapping[str, str]) -> str:
    words = [f"{key.removesuffix('.name')}={value}" for key, value in settings.items()]
    return " ".join([title, *words]).strip() or "all"
