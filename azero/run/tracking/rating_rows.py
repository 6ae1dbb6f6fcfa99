"""The rows of `ratings.csv`: each player's Elo, beside its size and what its training cost."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from azero.agents.spec import Spec
from azero.arena.labels import short_labels
from azero.arena.tournament import Tournament
from azero.base.errors import InputError
from azero.run.tracking.compute import NetworkCosts, passes_by_iteration
from azero.run.tracking.run_data import RunData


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
        self._passes_of = cache(_passes_of)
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
            about = spec.checkpoint.about
            iteration = about.iteration
            parameters = sum(array.size for array in spec.checkpoint.weights.values())
            if cost := self._costs.of(about):
                passes = self._passes_of(spec.run).get(iteration) if spec.run else None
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


def _passes_of(folder: Path) -> dict[int, int]:
    try:
        return passes_by_iteration(RunData.read(folder))
    except InputError:
        return {}
