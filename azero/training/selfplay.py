"""Self-play: one job advances a table of games, and turns those that end into samples."""

import time
from collections import Counter
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError
from azero.base.jit import kernel
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import MAX_PLIES, random_positions
from azero.net.checkpoint import Checkpoint
from azero.net.evaluator import load_evaluator
from azero.search.config import SearchConfig
from azero.search.search import Search
from azero.training.config import SelfPlayConfig
from azero.training.samples import Samples

_TYPICAL = 512
"""States to pick int8's sample from."""


class Table(NamedTuple):
    """G games in progress, and the N positions that they have passed through so far.

    A table carries over to the next iteration. Dropping it would over-represent short games.
    """

    states: Array  # [G, state length]
    plies: Array  # int64[G]
    trail_game: Array  # int64[N]: which of the G games a position belongs to
    trail_states: Array  # [N, state length]
    trail_policy: Array  # float16[N, actions]
    trail_value: Array  # float32[N]: the search's value, for the mover


class Harvest(NamedTuple):
    """What one job returns."""

    samples: Samples
    table: Table
    results: list[float]
    """Of the games that ended, for the first player."""
    counts: Counter[str]


def new_table(game: Game, games: int, opening_plies: int, rng: Rng) -> Table:
    """Start games from short random openings, so the network meets positions it would avoid."""
    starts = random_positions(game, rng.integers(0, opening_plies + 1, games), rng)
    no_policy = np.empty((0, game.actions), np.float16)
    trail = np.empty(0, np.int64), starts.states[:0], no_policy, np.empty(0, np.float32)
    return Table(starts.states, starts.plies, *trail)


def self_play(
    game: Game,
    network: Checkpoint,
    device: str,
    search_config: SearchConfig,
    config: SelfPlayConfig,
    table: Table,
    rng: Rng,
) -> Harvest:
    """Make `config.moves` moves in every game, and more until one has ended."""
    began = time.perf_counter_ns()
    typical = _typical(game, table, search_config, rng)
    evaluator = load_evaluator(network, game, device, config.evaluator or "onnx", typical)
    search = Search(game, evaluator, search_config)
    states, plies = table.states.copy(), table.plies.copy()
    ids, results = np.arange(len(states)), [np.nan] * len(states)  # a new game gets the next id
    trail_ids = [table.trail_game]
    trail = [Samples(table.trail_states, table.trail_policy, table.trail_value)]
    counts: Counter[str] = Counter()
    while len(trail) <= config.moves or not counts["games"]:
        counts["search_ns"] -= time.perf_counter_ns()
        found = search.explore(states, plies, rng)
        counts["search_ns"] += time.perf_counter_ns()
        trail_ids.append(ids.copy())
        trail.append(Samples(states, found.policy.astype(np.float16), found.values))
        states, plies = game.step_batch(states, found.actions), plies + 1
        if plies.max() > MAX_PLIES:
            raise AzeroError(f"a game of {game.name} did not end within {MAX_PLIES} moves.")
        result = game.survey(states).result
        if search_config.forced_moves:  # a board that nobody can win has nothing left to teach
            result[game.tactics(states).result == 0] = 0
        ended = np.flatnonzero(~np.isnan(result))
        for row in ended:
            results[ids[row]], ids[row] = result[row], len(results)
            results.append(np.nan)
            counts.update(games=1, plies=int(plies[row]))
        states[ended], plies[ended] = new_table(game, len(ended), config.opening_plies, rng)[:2]
    counts.update(moves=(len(trail) - 1) * len(states), simulations=search.simulations)
    counts.update(searched=search.searched)
    exact = evaluator.runtime in ("onnx", "torch")
    counts.update(evaluations=evaluator.evaluations, fp32=evaluator.evaluations * exact)
    owner, visited = np.concatenate(trail_ids), Samples.join(trail)
    outcomes = np.array(results, np.float32)
    done = ~np.isnan(outcomes[owner])
    row_of = np.zeros(len(results), np.int64)
    row_of[ids] = np.arange(len(ids))
    table = Table(states, plies, row_of[owner[~done]], *visited.take(~done))
    samples = _with_targets(game, visited.take(done), owner[done], outcomes, config.td_lambda)
    counts.update(network_ns=evaluator.nanoseconds, job_ns=time.perf_counter_ns() - began)
    return Harvest(samples, table, outcomes[~np.isnan(outcomes)].tolist(), counts)


def _typical(game: Game, table: Table, config: SearchConfig, rng: Rng) -> Array | None:
    """Return states like those that search asks the network about. Openings alone are not.

    Forced and decided ones are left out: their activations are several times larger, and would
    take up most of int8's range.
    """
    if not len(table.trail_states):
        return None
    states = rng.permutation(np.concatenate([table.trail_states, table.states]))[:_TYPICAL]
    if not config.forced_moves:
        return states
    tactics = game.tactics(states)
    return states[tactics.open & (tactics.moves.sum(axis=1) > 1)]


def _with_targets(
    game: Game, visited: Samples, owner: Array, outcomes: Array, td_lambda: float
) -> Samples:
    sign = game.survey(visited.states).sign
    return visited._replace(value=sign * blend(sign * visited.value, owner, outcomes, td_lambda))


@kernel
def blend(values: Array, owner: Array, outcomes: Array, td_lambda: float) -> Array:
    """Return TD(lambda) targets. Each game's `values` stand in order of play, among the others'."""
    targets, later = np.empty_like(values), outcomes.copy()
    for i in range(len(values) - 1, -1, -1):
        later[owner[i]] = targets[i] = td_lambda * later[owner[i]] + (1 - td_lambda) * values[i]
    return targets
