"""The settings that follow from the game, the machine and other settings, unless they are given."""

from collections.abc import Sequence
from typing import Any

from azero.base.errors import InputError
from azero.base.machine import core_count
from azero.base.settings import flatten
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.device import jobs_at_once
from azero.net.runtimes.evaluator import exact_runtime, fastest_runtime
from azero.search.config import SCORE_WEIGHT, SearchConfig

_ITERATIONS_IN_WINDOW, _SMALLEST_BATCH = 4, 16
_FIRST_GAMES, _FEWEST_GAMES = 256, 4
"""With thousands of games from the start, an untrained network would play them all."""
_FIRST_GAMES_SHARE = 0.125
"""Of the budget."""
_WINDOW_BYTES = 320_000_000
_TINY_BOARD = 9
"""On so few cells, each job's move to int8 takes longer than it saves."""
_USUAL_DECAY = 0.01
_COUNT_LOSSES = ("loss.ownership_weight", "loss.score_weight")
_COUNT_WEIGHTS = {
    "search.score_weight": SCORE_WEIGHT,
    "loss.ownership_weight": 3.0,
    "loss.score_weight": 2.0,
}


def automatic(config: AlphaZeroSettings, games: Sequence[Game]) -> dict[str, Any]:
    """Return those settings of a new run, by key."""
    if games[0].has_returns and config.selfplay.resign_below is not None:
        raise InputError("nobody resigns in a game for points. Leave selfplay.resign_below out.")
    return _sizes(config, games) | dependent(config) | _count(config, games[0])


def dependent(config: AlphaZeroSettings) -> dict[str, Any]:
    """Return those that need neither the game nor the machine, so that `--cfg` can show them."""
    return _search(config) | _optimizer(config)


def _sizes(config: AlphaZeroSettings, games: Sequence[Game]) -> dict[str, Any]:
    """Fit the work to the machine."""
    selfplay, device = config.selfplay, config.device
    at_once = 1 if selfplay.curriculum else len(games)
    jobs = selfplay.jobs or -(-max(2, jobs_at_once(device)) // at_once) * at_once
    if jobs < at_once:
        raise InputError(f"selfplay.jobs={jobs} is too few: each of {len(games)} boards needs one.")
    convolutional = games[0].board.cells > 1 or not games[0].flat_head
    runtime = fastest_runtime(config.net, device) if convolutional or device != "cpu" else "onnx"
    if runtime == "int8" and max(game.board.cells for game in games) <= _TINY_BOARD:
        runtime = exact_runtime(config.net, device)
    capacity = config.replay.capacity
    if "capacity" not in config.replay.model_fields_set:
        largest = max(game.start()[: game.stored_length].nbytes for game in games)
        capacity = min(capacity, _WINDOW_BYTES // largest)
    fitting = capacity // (_ITERATIONS_IN_WINDOW * jobs * selfplay.moves)
    most = selfplay.max_games or (128 if device == "cpu" else 256)
    batch = min(most, max(_SMALLEST_BATCH, fitting))
    first = max(_FEWEST_GAMES, min(_FIRST_GAMES * at_once // jobs, _games_in_time(config, games)))
    grows = not selfplay.games and first < batch
    return {
        "selfplay.first_games": selfplay.first_games or (first if grows else None),
        "replay.capacity": capacity,
        "selfplay.jobs": jobs,
        "selfplay.games": selfplay.games or batch,
        "selfplay.evaluator": selfplay.evaluator or runtime,
        "trainer.threads": config.trainer.threads or max(1, core_count() // 3),
    }


def _games_in_time(config: Any, games: Sequence[Game]) -> int:
    """Count the games that a job can finish early in a timed run. None teaches before its end."""
    if not config.budget.minutes:
        return _FIRST_GAMES
    costs, size = map(cost_of, games), config.net.relative_size
    slowest = max(cost.plies * cost.simulation(size) for cost in costs)
    seconds = 60 * config.budget.minutes * _FIRST_GAMES_SHARE
    return int(seconds / (slowest * (1 + config.search.simulations)))


def _search(config: AlphaZeroSettings) -> dict[str, int]:
    search, usual = config.search, SearchConfig()
    simulations, candidates = search.simulations, search.candidates
    if search.name != "gumbel" and "simulations" not in search.model_fields_set:
        simulations = usual.simulations
    if "candidates" not in search.model_fields_set:
        most = max(config.schedule.simulations, default=simulations)
        candidates = min(max(candidates, most // 2), usual.candidates)
    return {"search.simulations": simulations, "search.candidates": candidates}


def _optimizer(config: Any) -> dict[str, Any]:
    optimizer = config.optimizer
    plain = config.recipe == "alphazero" or optimizer.target
    name, decay = optimizer.name or ("adamw" if plain else "muon"), optimizer.weight_decay
    if name != "muon" and "weight_decay" not in optimizer.model_fields_set:
        decay = _USUAL_DECAY
    return {"optimizer.name": name, "optimizer.weight_decay": decay}


def _count(config: Any, game: Game) -> dict[str, Any]:
    """Learn the final count wherever the game has one and the built-in tower can."""
    net, plain = config.net, config.recipe == "alphazero"
    if net.final_count and not game.can_be_counted:
        raise InputError(f"{game.name} has no final count. Leave net.final_count out.")
    found: dict[str, Any] = {}
    if not net.counts(game):
        tower = game.can_be_counted and config.learner != "muzero" and not net.target
        if "final_count" in net.model_fields_set or plain or not tower or game.flat_head:
            return {"search.score_weight": 0.0} if config.search.score_weight else {}
        found["net.final_count"] = True
    values = flatten(config.model_dump())
    for key, usual in _COUNT_WEIGHTS.items():
        if values[key] is None:
            found[key] = 0.0 if plain else usual
    if not any((values | found)[key] for key in _COUNT_LOSSES):
        found["search.score_weight"] = 0.0  # the head that would foresee the score learns nothing
    return found


def never_counts(config: Any) -> bool:
    """Tell whether a run has switched off both losses of the final count."""
    return bool(config.loss.ownership_weight == config.loss.score_weight == 0)


def overflow(config: AlphaZeroSettings) -> list[str]:
    """Warn if an iteration plays more moves than the window can ever hold."""
    selfplay, capacity = config.selfplay, config.replay.capacity
    moves = (selfplay.jobs or 1) * (selfplay.games or 1) * selfplay.moves
    if moves <= capacity:
        return []
    return [
        f"an iteration plays {moves:,} moves, but replay.capacity={capacity}, so some are never "
        "trained on. Raise it, or lower selfplay.games or selfplay.moves."
    ]
