"""How much judging a run can afford: the size of its probe, and of its closing measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from azero.agents.baselines import baselines_for, random_and_baselines
from azero.agents.spec import DEFAULT_SIMULATIONS
from azero.arena.gate import TIEBREAK_PAIRS, GateConfig
from azero.config.settings import ProbeConfig
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.run.state import State

CONTROL_PAIRS, CONTROL_SIMULATIONS = 100, 16
"""Against the player that the run began with."""

_PROBE_SECONDS, _FEWEST_PROBE_GAMES = 8.0, 4
"""On each board, with the default network."""
_PROBE_SHARE, _PROBE_INTERVALS = 0.2, (10, 20, 50, 100, 200)
_ITERATION_SIMULATIONS = 2 * 128 * 8 * 9
"""Those of a default iteration on two cores."""

_CLOSING_SHARE, _CLOSING_SECONDS = 0.5, 20.0
"""The closing may take this share of the learning, but at least so long."""
_DIVISORS = (1, 2, 4, 8, 16)
_FEWEST_PAIRS = 16
"""With fewer, a sign test could hardly find a lead."""
_CORES = 2


def probe_for(probe: ProbeConfig, games: Sequence[Game]) -> dict[str, Any]:
    """Return the probe's keys that were not set. They follow the game alone, so runs compare."""
    given, opponents = probe.model_fields_set, probe.opponents
    if "opponents" not in given:
        opponents = _shared_baselines(games)
    per_game = max(_against(game, opponents, probe.simulations, None) for game in games)
    count = probe.games
    if "games" not in given:
        count = min(count, max(_FEWEST_PROBE_GAMES, 2 * int(_PROBE_SECONDS / per_game / 2)))
    every = probe.every
    if "every" not in given:
        iteration = _ITERATION_SIMULATIONS * max(cost_of(game).simulation() for game in games)
        fitting = [n for n in _PROBE_INTERVALS if count * per_game <= _PROBE_SHARE * n * iteration]
        every = min(fitting, default=_PROBE_INTERVALS[-1])
    return {"probe.opponents": opponents, "probe.games": count, "probe.every": every}


def _shared_baselines(games: Sequence[Game]) -> list[str]:
    """Return those that suit every board. The probe's minimax is always two plies deep."""
    shared = ["rules", "minimax:2"]
    for game in games:
        suitable = [spec.replace(":2", "") for spec in baselines_for(game)]
        shared = [spec for spec in shared if spec.replace(":2", "") in suitable]
    return shared or ["random"]


@dataclass(frozen=True)
class Effort:
    """The sizes of the last gate, the closing table and the match against the run's start."""

    gate: GateConfig
    tiebreak_pairs: int
    summary_games: int
    summary_simulations: int
    control_pairs: int
    control_simulations: int


def closing_effort(state: State, games: Sequence[Game]) -> Effort:
    """Halve the games and the simulations until they fit. What the user has set stays."""
    config, progress = state.config, state.progress
    rate = progress.row.get("time/simulations_per_second")
    if config.budget.minutes:  # only a timed run may read the clock
        learning = progress.seconds
    else:
        simulation = max(cost_of(game).simulation(config.net.relative_size) for game in games)
        learning, rate = progress.evaluations * simulation / _CORES, None
    allowed = max(_CLOSING_SECONDS, _CLOSING_SHARE * learning)
    for divisor in _DIVISORS:
        effort, seconds = _divided(state, divisor), 0.0
        for game in games:
            simulation = cost_of(game).simulation(config.net.relative_size)
            seconds += _seconds(effort, game, _CORES / rate if rate else simulation) / _CORES
        if seconds <= allowed:
            break
    return effort


def _divided(state: State, divisor: int) -> Effort:
    config, given = state.config, state.progress.given
    gate = config.gate
    smaller = {
        "simulations": gate.simulations // divisor,
        "baseline_pairs": max(2, gate.baseline_pairs // divisor),
        "max_pairs": max(_FEWEST_PAIRS, gate.max_pairs // divisor),
    }
    if divisor > 1:
        gate = gate.changed(**{k: own for k, own in smaller.items() if f"gate.{k}" not in given})
    summary_divisor = 1 if "summary_games" in given else divisor
    pairs = config.summary_games // 2
    return Effort(
        gate=gate,
        tiebreak_pairs=max(_FEWEST_PAIRS, TIEBREAK_PAIRS // divisor),
        summary_games=2 * min(pairs, max(2, pairs // summary_divisor)),
        summary_simulations=DEFAULT_SIMULATIONS // summary_divisor,
        control_pairs=max(_FEWEST_PAIRS, CONTROL_PAIRS // summary_divisor),
        control_simulations=max(2, CONTROL_SIMULATIONS // summary_divisor),
    )


def _seconds(effort: Effort, game: Game, simulation: float) -> float:
    """Estimate the closing on one board, on one core. The sequential test ends about half way."""
    gate, seconds = effort.gate, 0.0
    duel = cost_of(game).plies * simulation
    if gate.enabled:
        baselines = _against(game, baselines_for(game), gate.simulations, simulation)
        seconds += 4 * gate.baseline_pairs * baselines
        seconds += gate.max_pairs * (1 + gate.simulations) * duel
        seconds += 2 * effort.tiebreak_pairs * duel
    if effort.summary_games:
        table = _against(game, random_and_baselines(game), effort.summary_simulations, simulation)
        seconds += effort.summary_games * table
        seconds += 2 * effort.control_pairs * duel
    return seconds


def _against(
    game: Game, opponents: Sequence[str], simulations: int, simulation: float | None
) -> float:
    """Estimate one game against each of `opponents`, by default with the default network."""
    cost = cost_of(game)
    own = cost.plies / min(2, game.seats) * (1 + simulations) * (simulation or cost.simulation())
    return sum(own + cost.baseline(spec) for spec in opponents)
