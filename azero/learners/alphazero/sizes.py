"""How large a run's parts are by default, on this machine and with this budget.

Each default gets the run's settings so far, and its games.
"""

import math
from collections.abc import Sequence
from typing import Any

from azero.base.machine import core_count
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.inference.device import jobs_at_once
from azero.learners.alphazero.scaling import ends_early

_ITERATIONS_IN_WINDOW = 4
_SMALLEST_BATCH = 16
_FEWEST_GAMES = 4
_FIRST_GAMES_SHARE = 0.02
"""Of the budget."""
_WINDOW_BYTES = 320_000_000
_CPU_GAMES, _GPU_GAMES = 128, 256
_FEW_CORES = 4
"""With more, some jobs should wait their turn, or a slow one would leave other workers idle."""
_FIRST_GAMES_IN_A_JOB = 32
"""With fewer, a job's time goes into loading its network."""
_BUDGET_PER_LAG = {"minutes": 0.25, "iterations": 25, "evaluations": 250_000}
_LONGEST_LAG = 4
"""Enough to bridge most probes and gates."""
_LONGEST_SOLO_LAG = 2
"""In a game for one, values travel back one segment for each time that new weights play."""
_UNDER_WAY = 0.04
"""The share of a run's positions so far that may be played, but not yet learned from."""
_MOST_BATCH_GROWTH = 4
_MOST_TRAINERS = 8
_CELLS_PER_TRAINER = 10_000
"""A process should get so many of a batch's cells, for the default network. Each step costs it
about as much again, whatever its share."""


def default_jobs(run: Any, games: Sequence[Game]) -> int:
    """Fill the cores, with the same number of jobs for each board."""
    cores = core_count()
    wanted = 2 * cores if cores > _FEW_CORES else jobs_at_once(run.device)
    return _for_each_board(max(2, wanted), run)


def default_lag(run: Any, games: Sequence[Game]) -> int:
    """In a short run, fresh weights are worth more than the waits that they cost."""
    budget = run.budget
    limits = [(getattr(budget, key), unit) for key, unit in _BUDGET_PER_LAG.items()]
    lag = min(int(limit / unit) for limit, unit in limits if limit)
    least = 2 if run.selfplay.jobs > _FEW_CORES else 1
    longest = _LONGEST_SOLO_LAG if games[0].seats == 1 else _LONGEST_LAG
    return least if ends_early(run, games) else max(least, min(lag, longest))


def _for_each_board(jobs: int, run: Any) -> int:
    return math.ceil(jobs / run.boards_at_once) * run.boards_at_once


def _fitting_games(run: Any, jobs: int, most: int) -> int:
    fitting = run.replay.capacity // (_ITERATIONS_IN_WINDOW * jobs * run.selfplay.moves)
    return min(run.selfplay.max_games or most, max(_SMALLEST_BATCH, fitting))


def default_games(run: Any, games: Sequence[Game]) -> int:
    return _fitting_games(run, run.selfplay.jobs, _CPU_GAMES if run.device == "cpu" else _GPU_GAMES)


def _games_on_two_cores(run: Any) -> int:
    """Count them over all jobs. No machine begins with more, so that a large one learns early."""
    jobs = _for_each_board(2, run)
    return jobs * _fitting_games(run, jobs, _CPU_GAMES)


def _games_in_time(run: Any, games: Sequence[Game]) -> int:
    """Return the most that a job should begin with.

    No game teaches before its end, and at first each lesson is soon learned. So the fewer games
    there are at once, the more often the network improves on itself.
    """
    if run.budget.iterations and not run.budget.minutes:
        return _GPU_GAMES
    most = _FIRST_GAMES_IN_A_JOB if run.device == "cpu" else _GPU_GAMES
    if not run.budget.minutes:
        return most
    size = run.net.relative_size
    longest = run.selfplay.segment or math.inf
    slowest = max(min(cost.plies, longest) * cost.simulation(size) for cost in map(cost_of, games))
    seconds = 60 * run.budget.minutes * _FIRST_GAMES_SHARE
    in_time = int(seconds / (slowest * (1 + run.search.simulations)))
    return max(_FEWEST_GAMES, min(most, in_time))


def default_first_jobs(run: Any, games: Sequence[Game]) -> int | None:
    if run.selfplay.games:
        return None
    in_each = min(_FIRST_GAMES_IN_A_JOB, _games_in_time(run, games))
    first = _for_each_board(max(2, _games_on_two_cores(run) // in_each), run)
    return first if first < run.selfplay.jobs else None


def default_first_games(run: Any, games: Sequence[Game]) -> int | None:
    if run.selfplay.games:
        return None
    jobs = min(run.selfplay.jobs, run.selfplay.first_jobs or run.selfplay.jobs)
    first = max(_FEWEST_GAMES, min(_games_on_two_cores(run) // jobs, _games_in_time(run, games)))
    return first if first < default_games(run, games) else None


def default_growth(run: Any, games: Sequence[Game]) -> float:
    """Let what is under way stay a small share of what was played."""
    selfplay = run.selfplay
    plies = max(cost_of(game).plies for game in games)
    plies = min(plies, selfplay.segment or plies)
    iterations_under_way = plies / selfplay.moves + selfplay.lag
    return max(0.001, round(_UNDER_WAY / iterations_under_way, 4))


def default_max_batch_size(run: Any, games: Sequence[Game]) -> int | None:
    """Larger batches let a GPU, or several processes, keep up with many games."""
    if run.device == "cpu" and run.selfplay.jobs <= max(_FEW_CORES, _for_each_board(2, run)):
        return None
    return int(_MOST_BATCH_GROWTH * run.trainer.batch_size)


def batch_size_for(games: int, run: Any) -> int:
    """Return the trainer's batch while so many games are in progress."""
    on_two_cores = _for_each_board(2, run) * _CPU_GAMES
    doublings = max(1, games // on_two_cores).bit_length() - 1
    size = run.trainer.batch_size
    return int(min(size << doublings, run.trainer.max_batch_size or size))


def default_trainers(run: Any, games: Sequence[Game]) -> int:
    """A user's code may count on seeing whole batches, as a batch norm does."""
    if run.device != "cpu" or run.net.classes or run.loss.target:
        return 1
    trainer = run.trainer
    cells = max(game.board.cells for game in games) * (trainer.max_batch_size or trainer.batch_size)
    worth_it = int(cells * run.net.relative_size / _CELLS_PER_TRAINER)
    shares = trainer.batch_size // _SMALLEST_BATCH
    return max(1, min(core_count() // 3, worth_it, shares, _MOST_TRAINERS))


def default_trainer_threads(run: Any, games: Sequence[Game]) -> int:
    cores = core_count() // 3 if run.device == "cpu" else 1
    return max(1, cores // int(run.trainer.processes or 1))


def default_capacity(run: Any, games: Sequence[Game]) -> int:
    largest = max(game.start()[: game.stored_length].nbytes for game in games)
    return min(run.replay.capacity, _WINDOW_BYTES // largest)
