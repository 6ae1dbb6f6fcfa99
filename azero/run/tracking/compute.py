"""What a run's training has cost, in FLOPs."""

import statistics
from typing import TYPE_CHECKING

from azero.agents.network import NetworkAgent
from azero.agents.specs import searcher_of
from azero.games.catalog import GameConfig, make_games
from azero.net.checkpoint import Description
from azero.run.tracking.run_data import RunData

if TYPE_CHECKING:
    from azero.net.cost import Cost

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
        from azero.net.cost import Cost, network_cost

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
