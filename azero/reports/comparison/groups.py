"""Sort runs into groups that differ only in their seed, and say under which conditions they ran."""

import functools
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azero.agents.settings import describe_search
from azero.base.settings import flatten
from azero.config.idle import idle_keys
from azero.config.settings import RunConfig
from azero.games.catalog import DEFAULT_GAME
from azero.run.sweep_folder import is_sweep, without_seed
from azero.run.tracking.metrics import RunData
from azero.search.settings import PlayRules

_NAMES = ("experiment", "recipe")
"""These only name a set of other settings."""
_INCIDENTAL = (
    *("seed", "run_dir", "workers", "cluster", "ray_address", "trainer.threads", "trust"),
    *("wandb", "checkpoints", "summary_games", "probe.every", "ppo.tensorboard", *_NAMES),
)
"""Keys, and groups of keys, that change nothing that a run learns or measures."""
_FOLLOWING = (
    *("selfplay.evaluator", "selfplay.jobs", "selfplay.games", "selfplay.first_games"),
    *("search.simulations", "search.candidates", "search.score_weight", "net.final_count"),
    *("optimizer.name", "optimizer.weight_decay", "loss.ownership_weight", "loss.score_weight"),
    *("replay.capacity", "probe.opponents", "probe.games"),
)
"""Keys that may have followed from others. They name a group only if they must, or were swept."""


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
        """The runs whose budget is spent."""
        return [run for run in self.runs if run.finished]

    @property
    def counted(self) -> list[RunData]:
        """The runs that make its mean. Unfinished ones count only while there are no others."""
        return self.finished or self.runs

    @property
    def short_name(self) -> str:
        """Its name in a figure."""
        name = self.name.removeprefix("experiment=")
        return name if self.finished else f"{name} (unfinished)"

    @property
    def changes(self) -> int:
        """How many of its `settings` are not the default."""
        return sum(own != spell(_defaults().get(key)) for key, own in self.settings.items())


def group_runs(runs: Sequence[RunData], not_begun: Sequence[Path] = ()) -> list[Group]:
    """Return the groups, in the order of their first runs. `not_begun` are folders of jobs."""
    swept = {key for run in runs for key in _swept_keys(run)}
    members: dict[frozenset[tuple[str, str]], list[RunData]] = defaultdict(list)
    for run in runs:
        members[frozenset(_effective(run, swept).items())].append(run)
    alike = list(members.values())
    settings = [_effective(own[0], swept) for own in alike]
    waiting = Counter(map(_sweep_and_name, not_begun))
    counts = [sum(waiting.pop(_sweep_and_name(run.folder), 0) for run in own) for own in alike]
    names = _names(_titles(alike), settings, swept, always=bool(waiting))
    differing = _differing(settings)
    groups = [
        Group(name, own, _pick(values, differing), count)
        for name, own, values, count in zip(names, alike, settings, counts, strict=True)
    ]
    for (sweep, name), count in waiting.items():
        taken = not name or name in [group.name for group in groups]
        groups.append(Group(str(sweep / name) if taken else name, [], {}, count))
    return groups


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
    idle = idle_keys(values | {"probe.every": 1})  # the probe's keys count, however seldom it ran
    return {
        key: spell(value)
        for key, value in values.items()
        if key in swept or (key not in idle and not key.startswith(_INCIDENTAL))
    }


def _names(
    titles: Sequence[str], settings: Sequence[Mapping[str, str]], swept: set[str], always: bool
) -> list[str]:
    """Add the fewest kinds of keys that tell namesakes apart, and the swept ones if `always`."""
    namesakes = defaultdict(list)
    for title, own in zip(titles, settings, strict=True):
        namesakes[title].append(own)
    keys = {}
    for title, alike in namesakes.items():
        differing = _differing(alike)
        causes = differing - (set(_FOLLOWING) - swept)
        choices = differing & swept, differing & {*swept, "learner"}, causes
        keys[title] = next((own for own in choices if _tell_apart(own, alike)), differing)
        if always:
            keys[title] |= {key for key in swept if alike[0].get(key, "null") != "null"}
    return [_name(t, _pick(own, keys[t])) for t, own in zip(titles, settings, strict=True)]


def _tell_apart(keys: set[str], settings: Sequence[Mapping[str, str]]) -> bool:
    return len({frozenset(_pick(own, keys).items()) for own in settings}) == len(settings)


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


def _name(title: str, settings: Mapping[str, str]) -> str:
    words = [f"{key.removesuffix('.name')}={value}" for key, value in settings.items()]
    return " ".join(dict.fromkeys([*title.split(), *words])) or "all"


def conditions(run: RunData, metric: str) -> str:
    """Name the game of a metric. For a score, also name the opponents, simulations and aids."""
    values = with_defaults(run)
    game = game_words({key[5:]: own for key, own in values.items() if key.startswith("game.")})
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
    own = {key: value for key, value in game.items() if value is not None}
    name, target = own.pop("name", DEFAULT_GAME), own.pop("_target_", None)
    return " ".join([spell(target or name), *(f"{key}={spell(own[key])}" for key in sorted(own))])


def _search(run: RunData, judge: str) -> str:
    """Return the run's own words. Release 1 left none, and used every aid in any recipe."""
    key, values = f"{judge}/search", with_defaults(run)
    if row := run.last_row_with(key):
        return spell(row[key])
    simulations = values[f"{judge}.simulations"] if values["learner"] == "alphazero" else 0
    return describe_search(PlayRules(softening=1.0), simulations)


def _listed(names: Any) -> str:
    return ", ".join(map(spell, names)) if isinstance(names, list) else spell(names)
