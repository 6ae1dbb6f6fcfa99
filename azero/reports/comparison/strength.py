"""Playing strength as the measure of a comparison."""

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from azero.agents.factory import AgentFactory
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings
from azero.arena.statistics import Scale
from azero.base.arrays import Array
from azero.base.errors import AzeroError, InputError, clip, untrusted
from azero.base.plugins import naming_own_code
from azero.base.shell import override, shell_words
from azero.games.board import largest_board
from azero.reports.comparison.entries import Entry, RatingSettings, read_entry, require_memory
from azero.reports.comparison.groups import Group, game_words
from azero.reports.comparison.measures import FLOPS, STRENGTH, Measure
from azero.reports.comparison.tournament import Tournament
from azero.reports.compute import NetworkCosts, flops_by_iteration
from azero.run.tracking.metrics import RunData
from azero.workers.workers import Workers

_CLEAR_GAIN = 2.576
"""In standard errors. A run that is no better than its start shows it once in 200 times."""


@dataclass(frozen=True)
class _Rated:
    """One run's players, on the scale of its tournament."""

    entry: Entry
    scale: Scale
    conditions: str
    flops: dict[int, float]
    """What its training had cost, by iteration. Empty if that is not known."""


class Strength(Measure):
    """The runs' checkpoints, rated by their games against each other."""

    name = STRENGTH

    def __init__(self, groups: Sequence[Group], settings: RatingSettings) -> None:
        """Play what no earlier report has played."""
        super().__init__()
        self._rated: dict[RunData, _Rated] = {}
        self._solo: set[bool] = set()
        require_memory([run for group in groups for run in group.runs])
        entries = self._trusted(self._entries(groups), settings)
        with contextlib.ExitStack() as stack:

            @functools.cache
            def workers(device: str) -> Workers:
                return stack.enter_context(settings.start_workers(device))

            for rivals in _by_game(entries, settings):
                try:
                    with naming_own_code():
                        self._rate(rivals, settings, workers)
                except AzeroError as error:
                    self.obstacles.append(str(error))
        self.label = "Elo above random play"
        self.unit = " Elo"
        self.decimals = 0
        if not self._solo:
            self.label = "Playing strength"
        elif True in self._solo:
            self.label = "Mean return, or Elo" if False in self._solo else "Mean return"
            self.unit, self.decimals = "", 2

    def series(self, run: RunData, axis: str) -> tuple[Array, Array]:
        if run not in self._rated:
            return np.empty(0), np.empty(0)
        rated = self._rated[run]
        if axis == FLOPS:
            spent = rated.flops
        else:
            spent = {0: 0.0} | dict(zip(*run.series(axis), strict=True))
        players = {i: player for i, player in rated.entry.players.items() if i in spent}
        rows = [rated.scale.place[player.name] for player in players.values()]
        return np.array([spent[iteration] for iteration in players]), rated.scale.values[rows]

    def conditions(self, run: RunData) -> str:
        return self._rated[run].conditions if run in self._rated else ""

    def covariance(self, runs: Sequence[RunData]) -> Array:
        lasts = [self._rated[run].entry.last.name for run in runs]
        return self._rated[runs[0]].scale.covariance_of(lasts)

    def learned(self, run: RunData) -> bool | None:
        """This rating or the run's own last match may show it. A doubtful gain is no answer."""
        rated = self._rated.get(run)
        if not rated or 0 not in rated.entry.players:
            return super().learned(run)
        gain, variance = rated.scale.gap(rated.entry.last.name, rated.entry.players[0].name)
        error, own_verdict = math.sqrt(variance), super().learned(run)
        if gain > _CLEAR_GAIN * error:
            return True
        return False if own_verdict is None and gain <= error else own_verdict

    def _entries(self, groups: Sequence[Group]) -> list[Entry]:
        entries = []
        for group in groups:
            for run in group.runs:
                try:
                    entry, warnings = read_entry(run, group.name)
                except InputError as error:
                    self.obstacles.append(f"{run.folder} has no last checkpoint to play: {error}")
                    continue
                entries.append(entry)
                self.warnings += warnings
        return entries

    def _trusted(self, entries: Sequence[Entry], settings: RatingSettings) -> list[Entry]:
        """Leave out the runs whose classes the user has not named, and say how to name them."""
        needed = dict.fromkeys(name for entry in entries for name in entry.own_classes)
        missing = [name for name in needed if name not in settings.trusted]
        if missing:
            remedy = "add " + clip(shell_words(override("trust", list(needed))), 600)
            finding = f"your own {clip(', '.join(missing), 300)} is needed"
            self.obstacles.insert(0, str(untrusted(finding, remedy)))
        if unused := [name for name in settings.trusted if name not in needed]:
            self.warnings.append(f"no run needs {clip(', '.join(unused), 300)} to play.")
        return [entry for entry in entries if set(entry.own_classes).isdisjoint(missing)]

    def _playable(self, entries: Sequence[Entry], factory: AgentFactory) -> list[Entry]:
        """Leave out the runs that do not fit these boards. Each design is tried once."""
        faults: dict[str, str] = {}
        playable = []
        for entry in entries:
            design = entry.about.model_dump_json(include={"learner", "network", "boards"})
            if design not in faults:
                faults[design] = _fault_of(entry, factory)
            if faults[design]:
                self.obstacles.append(f"{entry.run.folder} cannot play: {faults[design]}")
            else:
                playable.append(entry)
        return playable

    def _rate(
        self, entries: Sequence[Entry], settings: RatingSettings, workers: Callable[[str], Workers]
    ) -> None:
        game = entries[0].about.game
        players = PlayerSettings(game=game, trust=settings.trusted, device=settings.device)
        factory = AgentFactory([], players, _boards(entries[0], settings))
        entries = self._playable(entries, factory)
        if not entries:
            return
        tournament = Tournament(entries, factory, settings)
        scale = tournament.rate(lambda: workers(factory.device))
        boards = ", ".join(str(game.board) for game in factory.games)
        conditions = f"{game_words(game.model_dump())} {boards}, with {tournament.search}"
        costs = NetworkCosts(game)
        for entry in entries:
            self._rated[entry.run] = _Rated(entry, scale, conditions, _flops(entry, costs))
        self._solo.add(tournament.solo)
        self.games = max(self.games, tournament.games)
        self.warnings += tournament.warnings
        self.notes.append(
            f"The ratings on {boards} rest on {tournament.all_games:,} games, of which "
            f"{tournament.new_games:,} are new."
        )


def _flops(entry: Entry, costs: NetworkCosts) -> dict[int, float]:
    flops = flops_by_iteration(entry.run, entry.about, costs)
    return {iteration: float(count) for iteration, count in flops.items() if any(flops.values())}


def _fault_of(entry: Entry, factory: AgentFactory) -> str:
    try:
        agent = factory.playing(entry.last.checkpoint, 0)
        for game in factory.games:
            entry.last.checkpoint.require_board("it", game)
            if isinstance(agent, NetworkAgent):
                agent.module(game)
    except AzeroError as error:
        return str(error)
    return ""


def _by_game(entries: Sequence[Entry], settings: RatingSettings) -> list[list[Entry]]:
    """Sort the runs by the game, the rules and the boards that they are rated on."""
    rivals = defaultdict(list)
    for entry in entries:
        game = game_words(entry.about.game.model_dump())
        rivals[game, frozenset(_boards(entry, settings))].append(entry)
    return list(rivals.values())


def _boards(entry: Entry, settings: RatingSettings) -> list[str]:
    """In a curriculum, only the last board counts."""
    if entry.run.settings.get("selfplay.curriculum") and not settings.boards:
        return [largest_board(entry.about.boards)]
    return settings.boards or entry.about.boards
