"""Sort runs into groups that differ only in their seed, and say under which conditions they ran."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azero.agents.settings import describe_search
from azero.base.catalog import DEFAULT_GAME, DEFAULT_LEARNER
from azero.base.errors import InputError
from azero.base.settings import spelled
from azero.config.settings import any_run_settings_type, split_by_learner, stored_settings
from azero.run.sweep_folder import is_sweep, without_seed
from azero.run.tracking.metrics import RunData
from azero.search.settings import PlayRules

_NAMES = ("experiment", "recipe")
"""These only name a set of other settings."""
_INCIDENTAL = (
    *("seed", "run_dir", "workers", "cluster", "ray_address", "trust"),
    *("trainer.processes", "trainer.threads"),
    *("wandb", "checkpoints", "summary_games", "probe.every", "ppo.tensorboard", *_NAMES),
)
"""Keys, and groups of keys, that change nothing that a run learns or measures."""
_CHOSEN_BY_NAME = ("search", "optimizer")
"""A user's class replaces the built-in one that `name` chooses, and so is listed as that name."""


@dataclass(frozen=True, eq=False)
class Group:
    """Runs with the same settings."""

    name: str
    runs: list[RunData]
    settings: dict[str, str]
    """Its value of each setting that differs between groups."""
    not_begun: int = 0
    """Its jobs in a sweep that have not finished an iteration yet."""

    @property
    def finished(self) -> list[RunData]:
        return [run for run in self.runs if run.finished]

    @property
    def counted(self) -> list[RunData]:
        """The runs that make its mean. Unfinished ones count only while there are no others."""
        return self.finished or self.runs

    @property
    def short_name(self) -> str:
        name = self.name.removeprefix("experiment=")
        return name if self.finished else f"{name} (unfinished)"

    @property
    def changes(self) -> int:
        """Count the `settings` that did not follow, and again those that are not the default.

        A user's class counts once more.
        """
        followed = self.runs[0].followed if self.runs else frozenset()
        given = _pick(self.settings, self.settings.keys() - followed)
        changed = [value != spelled(_defaults().get(key)) for key, value in given.items()]
        classes = ["." in self.settings.get(f"{part}.name", "") for part in _CHOSEN_BY_NAME]
        return len(given) + sum(changed) + sum(classes)


def group_runs(runs: Sequence[RunData], not_begun: Sequence[Path] = ()) -> list[Group]:
    """Return the groups, in the order of their first runs. `not_begun` are folders of jobs."""
    swept = {key for run in runs for key in _swept_keys(run)}
    members: dict[frozenset[tuple[str, str]], list[RunData]] = defaultdict(list)
    for run in runs:
        members[frozenset(_effective(run, swept).items())].append(run)
    alike = list(members.values())
    settings = [_effective(group[0], swept) for group in alike]
    waiting = Counter(map(_sweep_and_name, not_begun))
    counts = [sum(waiting.pop(_sweep_and_name(run.folder), 0) for run in group) for group in alike]
    names = _names(_titles(alike), settings, swept, _followers(runs), always=bool(waiting))
    differing = _differing(settings)
    groups = [
        Group(name, group, _pick(values, differing), count)
        for name, group, values, count in zip(names, alike, settings, counts, strict=True)
    ]
    for (sweep, name), count in waiting.items():
        taken = not name or name in [group.name for group in groups]
        groups.append(Group(str(sweep / name) if taken else name, [], {}, count))
    return groups


def with_defaults(run: RunData) -> dict[str, Any]:
    """Return a run's settings, and the defaults of the keys that are newer than the run."""
    return _defaults() | run.settings


@functools.cache
def _defaults() -> dict[str, Any]:
    return any_run_settings_type()().flat()


def _sweep_and_name(job: Path) -> tuple[Path, str]:
    return job.parent, without_seed(job.name)


def _swept_keys(run: RunData) -> set[str]:
    """Return the keys, other than the seed, that a sweep has named this job's folder by."""
    if not is_sweep(run.folder.parent):
        return set()
    keys = {key: key.removesuffix(".name").removesuffix("._target_") for key in run.settings}
    name = f"_{run.folder.name}"
    named = {key for key, short in keys.items() if f"_{key}=" in name or f"_{short}=" in name}
    return named - {"seed"}


def _effective(run: RunData, swept: set[str]) -> dict[str, str]:
    """Return the settings that bear on a run's results, and those that the user is comparing."""
    values = with_defaults(run)
    values["device"] = str(values["device"]).partition(":")[0]
    unused = _without_effect(values)
    bearing = {key for key in values if key not in unused and not key.startswith(_INCIDENTAL)}
    effective = {key: spelled(value) for key, value in values.items() if key in bearing | swept}
    for part in _CHOSEN_BY_NAME:
        if target := values.get(f"{part}._target_"):
            effective |= {f"{part}.name": target, f"{part}._target_": "null"}
    if "schedule.simulations" in run.followed and values["schedule.simulations"]:
        effective["search.simulations"] = "scheduled"  # to differ from a run that was given some
    return effective


def _without_effect(values: Mapping[str, Any]) -> set[str]:
    """The probe's keys count, however seldom it ran."""
    _, foreign = split_by_learner(values, values["learner"])
    try:
        config = stored_settings({**values, "probe.every": 1})
    except InputError:  # its config.yaml was edited
        return set(foreign)
    return {*foreign, *config.without_effect(config)}


def _followers(runs: Sequence[RunData]) -> set[str]:
    """Return the keys that can follow from others, and that no run is known to have been given."""
    marks = any_run_settings_type().following()
    keys = marks.keys() - {"boards", "device"}
    for run in runs:
        if run.followed:
            keys -= {key for key in _effective(run, set()) if run.settings.get(key)} - run.followed
        else:  # in a folder of version 1 or 2, no size followed the budget
            keys -= {
                key for key in keys if marks[key].source == "the budget" and not marks[key].late
            }
    return keys


def _names(
    titles: Sequence[str],
    settings: Sequence[Mapping[str, str]],
    swept: set[str],
    followers: set[str],
    always: bool,
) -> list[str]:
    """Add the fewest kinds of keys that tell namesakes apart, and the swept ones if `always`.

    Keys that may have followed from others name a group only if they must.
    """
    namesakes = defaultdict(list)
    for title, values in zip(titles, settings, strict=True):
        namesakes[title].append(values)
    keys = {}
    for title, alike in namesakes.items():
        differing = _differing(alike)
        causes = differing - (followers - swept)
        choices = differing & swept, differing & {*swept, "learner"}, causes
        keys[title] = next((choice for choice in choices if _tell_apart(choice, alike)), differing)
        if always:
            keys[title] |= {key for key in swept if alike[0].get(key, "null") != "null"}
    return [_name(t, _pick(values, keys[t])) for t, values in zip(titles, settings, strict=True)]


def _tell_apart(keys: set[str], settings: Sequence[Mapping[str, str]]) -> bool:
    return len({frozenset(_pick(values, keys).items()) for values in settings}) == len(settings)


def _titles(groups: Sequence[Sequence[RunData]]) -> list[str]:
    """Name each group by its experiment and its recipe, where those tell runs apart."""
    words: list[list[str]] = [[] for _ in groups]
    for key in _NAMES:
        names = [frozenset(spelled(with_defaults(run)[key]) for run in group) for group in groups]
        uses = Counter(name for distinct in set(names) for name in distinct)
        if len(uses) > 1 and max(uses.values()) == 1:  # else "a" and "a,b" would differ in secret
            for title, of_group in zip(words, names, strict=True):
                title.append(f"{key}={','.join(sorted(of_group))}")
    return [" ".join(title) for title in words]


def _differing(settings: Sequence[Mapping[str, str]]) -> set[str]:
    """Return the keys whose values differ. Only the arguments of a user's class can be missing."""
    keys = {key for values in settings for key in values}
    known = keys & {*_defaults()}
    built_in = {key: {values[key] for values in settings if key in values} for key in known}
    arguments = {key: {values.get(key) for values in settings} for key in keys - built_in.keys()}
    return {key for key, values in (built_in | arguments).items() if len(values) > 1}


def _pick(settings: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {key: value for key, value in settings.items() if key in keys}


def _name(title: str, settings: Mapping[str, str]) -> str:
    words = [f"{key.removesuffix('.name')}={value}" for key, value in settings.items()]
    return " ".join(dict.fromkeys([*title.split(), *words])) or "all"


def conditions(run: RunData, metric: str) -> str:
    """Name the game of a metric. For a score, also name the opponents, simulations and aids."""
    values = with_defaults(run)
    game = game_words({key[5:]: value for key, value in values.items() if key.startswith("game.")})
    boards = _listed(values["boards"])
    if metric.startswith(("probe/", "elo/", "strength/")):
        probed = _listed([key.removeprefix("elo/") for key in run.keys("elo/")]) or boards
        games = f"{values['probe.games']} games each against {_listed(values['probe.opponents'])}"
        return f"{game} {probed}, with {_search(run, 'probe')}, {games}"
    if metric.startswith("gate/"):
        return f"{game} {boards}, with {_search(run, 'gate')}"
    if metric.startswith("exam/"):
        return f"{game} {boards}, with {describe_search(PlayRules(), 0)}"
    return f"{game} {boards}"


def game_words(game: Mapping[str, Any]) -> str:
    """Name a game by its settings, such as `go komi=6.5`."""
    given = {key: value for key, value in game.items() if value is not None}
    name, target = given.pop("name", DEFAULT_GAME), given.pop("_target_", None)
    arguments = [f"{key}={spelled(given[key])}" for key in sorted(given)]
    return " ".join([spelled(target or name), *arguments])


def _search(run: RunData, judge: str) -> str:
    """Return the run's own words. Release 1 left none, and used every aid in any recipe."""
    key = f"{judge}/search"
    values = with_defaults(run)
    if row := run.last_row_with(key):
        return spelled(row[key])
    simulations = values[f"{judge}.simulations"] if values["learner"] == DEFAULT_LEARNER else 0
    return describe_search(PlayRules(softening=1.0), simulations)


def _listed(names: Any) -> str:
    return ", ".join(map(spelled, names)) if isinstance(names, list) else spelled(names)
