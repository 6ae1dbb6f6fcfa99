"""What a run's training has cost in FLOPs, and the rows of `ratings.csv` that show it."""

import statistics
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from azero.agents.factory import searcher_of
from azero.agents.network import NetworkAgent
from azero.agents.spec import Spec
from azero.arena.entries import short_labels
from azero.arena.tournament import Tournament
from azero.base.errors import InputError
from azero.games.catalog import GameConfig, make_games
from azero.net.checkpoint import Description
from azero.run.tracking.metrics import RunData

if TYPE_CHECKING:
    from azero.net.networks import Cost

_PASSES_PER_SAMPLE = 3
"""Training on a sample takes a forward pass, and a backward pass that costs twice as much."""


class NetworkCosts:
    """Counts each design of network once, for a game that the user has named or trusts."""

    def __init__(self, game: GameConfig) -> None:
        self._game = game
        self._known: dict[str, Cost] = {}

    def of(self, about: Description) -> "Cost | None":
        """Return the mean over the boards of its training. None if it is no plain `net`."""
        if not about.network or searcher_of(about.learner) is not NetworkAgent:
            return None
        from azero.net.networks import Cost, network_cost

        key = about.model_dump_json(include={"network", "boards"})
        if key not in self._known:
            games = make_games(self._game, about.boards)
            costs = [network_cost(about.network, game) for game in games]
            flops = round(statistics.mean(cost.flops for cost in costs))
            self._known[key] = Cost(costs[0].parameters, flops)
        return self._known[key]


def passes_by_iteration(run: RunData) -> dict[int, int]:
    """Return the forward passes that self-play and training were worth, up to each iteration."""
    batch = run.settings.get("trainer.batch_size")
    if not isinstance(batch, int):
        return {}
    steps = dict(zip(*run.series("train/steps"), strict=True))
    return {0: 0} | {
        int(iteration): int(evaluations + _PASSES_PER_SAMPLE * batch * steps[iteration])
        for iteration, evaluations in zip(*run.series("evaluations"), strict=True)
        if iteration in steps
    }


def flops_by_iteration(run: RunData, about: Description, costs: NetworkCosts) -> dict[int, int]:
    """Return what those passes cost. Each counts at the size that the network then had."""
    if not (about.network and costs.of(about)):
        return {}
    keys = ("blocks", "channels")
    size = {key: run.settings.get(f"net.{key}", getattr(about.network, key)) for key in keys}
    grown = {key: dict(zip(*run.series(f"net/{key}"), strict=True)) for key in keys}
    flops = {}
    total = counted = 0
    for iteration, passes in passes_by_iteration(run).items():
        cost = costs.of(about.model_copy(update={"network": about.network.changed(**size)}))
        assert cost
        total += (passes - counted) * cost.flops
        flops[iteration], counted = total, passes
        size = {key: int(grown[key].get(iteration, size[key])) for key in keys}
    return flops


@dataclass(frozen=True)
class PlayerFacts:
    """The columns after those of a Rating. None where one does not apply, or is not known."""

    label: str
    run: str | None
    iteration: int | None
    simulations: int | None
    search: str
    options: str
    parameters: int | None
    training_flops: int | None
    from_records: bool


class RatingRows:
    """Looks the players' facts up at once, and adds them to the ratings when there are some."""

    def __init__(self, tournament: Tournament) -> None:
        self.tournament = tournament
        self.labels = short_labels(list(tournament.specs.values()))
        self._costs = NetworkCosts(tournament.factory.game)
        self._flops: dict[Path, dict[int, int]] = {}
        self._facts = {text: self._facts_of(spec) for text, spec in tournament.specs.items()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each player and board, by the matches so far."""
        anchor = {"anchor": self.tournament.anchor}
        return [
            asdict(rating) | asdict(self._facts[rating.player]) | anchor
            for rating in self.tournament.ratings()
        ]

    def _facts_of(self, spec: Spec) -> PlayerFacts:
        entrant = self.tournament.factory.entrant(spec)
        iteration = parameters = flops = None
        if spec.checkpoint:
            iteration = spec.checkpoint.about.iteration
            parameters = sum(array.size for array in spec.checkpoint.weights.values())
            if cost := self._costs.of(spec.checkpoint.about):
                parameters = cost.parameters
                if spec.run:
                    flops = self._flops_of(spec.run, spec.checkpoint.about).get(iteration)
        return PlayerFacts(
            label=self.labels[spec.text],
            run=str(spec.run) if spec.run else None,
            iteration=iteration,
            simulations=spec.number if spec.uses_network else None,
            search=entrant.search,
            options=":".join(spec.options),
            parameters=parameters,
            training_flops=flops,
            from_records=entrant.from_records,
        )

    def _flops_of(self, folder: Path, about: Description) -> dict[int, int]:
        if folder not in self._flops:
            try:
                self._flops[folder] = flops_by_iteration(RunData.read(folder), about, self._costs)
            except InputError:
                self._flops[folder] = {}
        return self._flops[folder]
