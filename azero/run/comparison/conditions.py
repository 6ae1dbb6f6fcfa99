"""Say under which conditions a run measured a metric. Only equal conditions compare."""

from collections.abc import Mapping
from typing import Any

from azero.agents.search_options import describe_search
from azero.games.catalog import DEFAULT_GAME
from azero.run.comparison.groups import spell, with_defaults
from azero.run.tracking.run_data import RunData
from azero.search.config import PlayRules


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
