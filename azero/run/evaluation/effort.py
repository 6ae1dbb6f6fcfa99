"""How much judging a run can afford at its end."""

from collections.abc import Sequence
from dataclasses import dataclass

from azero.agents.baselines import baselines_for, random_and_baselines
from azero.agents.spec import DEFAULT_SIMULATIONS
from azero.arena.gate import TIEBREAK_PAIRS, GateConfig
from azero.games.cost import cost_of, seconds_against
from azero.games.game import Game
from azero.run.state import State

CONTROL_PAIRS, CONTROL_SIMULATIONS = 100, 16
"""Against the player that the run began with."""

_CLOSING_SHARE, _CLOSING_SECONDS = 0.5, 20.0
"""The closing may take this share of the learning, but at least so long."""
_DIVISORS = (1, 2, 4, 8, 16)
_FEWEST_PAIRS = 16
"""With fewer, a sign test could hardly find a lead."""
_CORES = 2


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
    rate = state.progress.row.get("time/simulations_per_second")
    if state.config.budget.minutes:  # only a timed run may read the clock
        learning = state.progress.seconds
    else:
        simulation = max(cost_of(game).simulation(state.net.relative_size) for game in games)
        learning = state.progress.evaluations * simulation / _CORES
        rate = None
    allowed = max(_CLOSING_SECONDS, _CLOSING_SHARE * learning)
    for divisor in _DIVISORS:
        effort = _divided(state, divisor)
        seconds = 0.0
        for game in games:
            simulation = cost_of(game).simulation(state.net.relative_size)
            at_random_length = _seconds(effort, game, _CORES / rate if rate else simulation)
            seconds += at_random_length * length_factor(state, game) / _CORES
        if seconds <= allowed:
            break
    return effort


def length_factor(state: State, game: Game) -> float:
    """Return how many times as long as a random one the run's games are, if that may be far more.

    In a game for one, to play well often means to last. If no game has just ended, none may soon.
    """
    if game.seats > 1:
        return 1.0
    plies = state.progress.row.get("selfplay/game_length", game.drawn_after)
    return max(1.0, plies / cost_of(game).plies)


def _divided(state: State, divisor: int) -> Effort:
    given = state.progress.given
    gate = state.config.gate
    smaller = {
        "simulations": gate.simulations // divisor,
        "baseline_pairs": max(2, gate.baseline_pairs // divisor),
        "max_pairs": max(_FEWEST_PAIRS, gate.max_pairs // divisor),
    }
    if divisor > 1:
        gate = gate.changed(**{k: size for k, size in smaller.items() if f"gate.{k}" not in given})
    summary_divisor = 1 if "summary_games" in given else divisor
    pairs = state.config.summary_games // 2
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
        baselines = seconds_against(game, baselines_for(game), gate.simulations, simulation)
        seconds += 4 * gate.baseline_pairs * baselines
        seconds += gate.max_pairs * (1 + gate.simulations) * duel
        seconds += 2 * effort.tiebreak_pairs * duel
    if effort.summary_games:
        opponents = random_and_baselines(game)
        table = seconds_against(game, opponents, effort.summary_simulations, simulation)
        seconds += effort.summary_games * table
        seconds += 2 * effort.control_pairs * duel
    return seconds
