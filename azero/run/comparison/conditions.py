"""Say under which conditions a run measured a metric. Only equal conditions compare."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from azero.agents.search_options import describe_search
from azero.run.comparison.groups import Group, spell, with_defaults
from azero.run.tracking.run_data import RunData
from azero.search.config import PlayRules


def by_conditions(groups: Sequence[Group], metric: str) -> dict[str, list[Group]]:
    """Sort the groups that measured a metric by how they did. The commonest way comes first."""
    alike = defaultdict(list)
    for group in groups:
        ways = dict.fromkeys(conditions(run, metric) for run in group.measuring(metric))
        if ways:
            alike[" or ".join(ways)].append(group)
    return dict(sorted(alike.items(), key=lambda entry: -len(entry[1])))


def conditions(run: RunData, metric: str) -> str:
    """Name the game of a metric. For a score, also name the opponents, simulations and aids."""
    values = with_defaults(run)
    game, boards = _game(values), _listed(values["boards"])
    if metric.startswith(("probe/", "elo/")):
        probed = _listed([key.removeprefix("elo/") for key in run.keys("elo/")]) or boards
        games = f"{values['probe.games']} games each against {_listed(values['probe.opponents'])}"
        return f"{game} {probed}, with {_search(run, 'probe')}, {games}"
    if metric.startswith("gate/"):
        return f"{game} {boards}, with {_search(run, 'gate')}"
    if metric.startswith("exam/"):
        return f"{game} {boards}, with {describe_search(PlayRules(), 0)}"
    return f"{game} {boards}"


def _game(values: Mapping[str, Any]) -> str:
    own = {key[5:]: value for key, value in values.items() if key.startswith("game.")}
    name, target = own.pop("name"), own.pop("_target_")
    arguments = [f"{key}={spell(value)}" for key, value in own.items() if value is not None]
    return " ".join([spell(target or name or "the game"), *arguments])


def _search(run: RunData, judge: str) -> str:
    """Return the run's own words. Release 1 left none, and used every aid in any recipe."""
    key, values = f"{judge}/search", with_defaults(run)
    if recorded := [row[key] for row in run.rows if key in row]:
        return spell(recorded[-1])
    simulations = values[f"{judge}.simulations"] if values["learner"] == "alphazero" else 0
    return describe_search(PlayRules(softening=1.0), simulations)


def _listed(names: Any) -> str:
    return ", ".join(map(spell, names)) if isinstance(names, list) else spell(names)
