"""Time self-play as training runs it, with the trainer and the gate left out."""

import itertools
import time
from collections import Counter
from typing import Any

from pydantic import Field

from azero.base.errors import InputError
from azero.base.machine import core_count, cpu_name
from azero.base.seeds import derive_seed
from azero.games.catalog import make_games
from azero.learners.alphazero.actors import Actors
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.settings import ALL_GAMES_BY
from azero.learners.learner import Iteration
from azero.net.checkpoint import Checkpoint, Description
from azero.net.device import default_workers
from azero.net.networks import new_network, weights_of
from azero.run.config import RunConfig
from azero.run.resolve import for_new_run
from azero.workers.gpu_pool import GpuPool

_WARM_UP_ROUNDS = 2
"""They compile the kernels, start the workers, and spread the games over all stages."""


class BenchConfig(RunConfig):
    """A run's settings, and how long to time its self-play."""

    seconds: float = Field(default=10.0, gt=0, le=86_400)
    """How long to measure, after the warm-up. The round under way is finished."""
    out: str | None = Field(default=None, min_length=1)
    """A file for the figures, as JSON."""


def time_selfplay(
    actors: Actors, player: Checkpoint, least_seconds: float
) -> tuple[Counter[str], float, float | None]:
    """Return the counts of its work, its seconds, and the share of those that a GPU was busy."""
    counts, rounds = Counter[str](), itertools.count(1 + ALL_GAMES_BY)
    pool = actors.workers if isinstance(actors.workers, GpuPool) else None

    def play_round() -> Counter[str]:
        actors.finish(actors.start(Iteration(next(rounds), 1.0, player, actors.config.seed)))
        return actors.counts

    for _ in range(_WARM_UP_ROUNDS):
        play_round()
    busy_before, began = pool.busy_seconds() if pool else 0.0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < least_seconds or not counts:
        counts.update(play_round())
    return counts, seconds, (pool.busy_seconds() - busy_before) / seconds if pool else None


def measure(given: BenchConfig) -> dict[str, Any]:
    """Return the rates of self-play with a fresh network, or with that of `init_from`."""
    if given.learner != "alphazero":
        raise InputError(f"bench times self-play with search, not learner={given.learner}.")
    chosen = given.model_dump(exclude_unset=True, exclude={"seconds", "out"})
    config: Any
    config, origin = for_new_run(RunConfig.parse(chosen))
    games = make_games(config.game, config.boards)
    require_memory(config, games)
    player = origin or Checkpoint(
        Description(game=config.game, boards=config.boards, network=config.net),
        weights_of(new_network(config.net, games[0], derive_seed(config.seed, "network"))),
    )
    with config.start_workers(config.device) as workers:
        actors = Actors(config, games, workers)
        counts, seconds, busy = time_selfplay(actors, player, given.seconds)
    network, search = (counts[f"{key}_ns"] / counts["job_ns"] for key in ("network", "search"))
    return {
        "moves_per_second": counts["searched"] / seconds,
        "all_moves_per_second": counts["moves"] / seconds,
        "simulations_per_second": counts["simulations"] / seconds,
        "evaluations_per_second": counts["evaluations"] / seconds,
        "time_share": {"network": network, "tree": search - network, "rest": 1 - search},
        "device_busy_share": busy,
        "seconds": seconds,
        "game": config.game.label,
        "boards": list(dict.fromkeys(str(job.game.board) for job in actors.jobs)),
        "net": config.net.model_dump(),
        "search": config.search.model_dump(),
        "evaluator": config.selfplay.evaluator,
        "fp32_share": counts["fp32"] / counts["evaluations"] if counts["evaluations"] else None,
        "device": config.device,
        "workers": config.workers or default_workers(config.device),
        "cpu": cpu_name(),
        "cores": core_count(),
    }
