"""The rows of `ratings.csv`: each player's Elo, beside its size and what its training cost."""

import statistics
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from azero.agents.network import NetworkAgent
from azero.agents.spec import Spec
from azero.agents.specs import searcher_of
from azero.arena.labels import short_labels
from azero.arena.tournament import Tournament
from azero.base.errors import InputError
from azero.games.catalog import make_games
from azero.net.checkpoint import Description
from azero.run.tracking.run_data import RunData

if TYPE_CHECKING:
    from azero.net.cost import Cost

_PASSES_PER_SAMPLE = 3
"""Training on a sample takes a forward pass, and a backward pass that costs twice as much."""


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
        self._costs: dict[str, Cost] = {}
        self._work_by_iteration = cache(_work_by_iteration)
        self._facts = {text: self._facts_of(spec) for text, spec in tournament.specs.items()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each player and board, by the matches so far."""
        anchor = {"anchor": self.tournament.anchor}
        return [
            asdict(rating) | asdict(self._facts[rating.player]) | anchor
            for rating in self.tournament.ratings()
        ]

    def _facts_of(self, spec: Spec) -> PlayerFacts:
        entrant, iteration, parameters, flops = (
            self.tournament.factory.entrant(spec),
            None,
            None,
            None,
        )
        if spec.checkpoint:
            about = spec.checkpoint.about
            iteration = about.iteration
            parameters = sum(array.size for array in spec.checkpoint.weights.values())
            if about.network and searcher_of(about.learner) is NetworkAgent:
                cost = self._cost(about)
                passes = self._work_by_iteration(spec.run).get(iteration) if spec.run else None
                parameters, flops = cost.parameters, passes and passes * cost.flops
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

    def _cost(self, about: Description) -> "Cost":
        """Return a network's cost, as the mean over the boards that it was trained on."""
        from azero.net.cost import Cost, network_cost

        assert about.network
        key = about.model_dump_json(include={"network", "boards"})
        if key not in self._costs:
            games = make_games(self.tournament.factory.game, about.boards)
            costs = [network_cost(about.network, game) for game in games]
            flops = round(statistics.mean(cost.flops for cost in costs))
            self._costs[key] = Cost(costs[0].parameters, flops)
        return self._costs[key]


def _work_by_iteration(folder: Path) -> dict[int, int]:
    """Return the forward passes that self-play and training were worth, up to each iteration."""
    try:
        run = RunData.read(folder)
    except InputError:
        return {}
    batch = run.settings.get("trainer.batch_size")
    if not isinstance(batch, int):
        return {}
    steps = dict(zip(*run.series("train/steps"), strict=True))
    return {0: 0} | {
        int(iteration): int(evaluations + _PASSES_PER_SAMPLE * batch * steps[iteration])
        for iteration, evaluations in zip(*run.series("evaluations"), strict=True)
        if iteration in steps
    }
