"""What it costs to play a game, roughly, in seconds on one core.

These are estimates from the game's size. No clock enters them, so what is chosen by them is the
same on every machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from azero.base.arrays import stream
from azero.games.abilities import OwnSolver
from azero.games.game import Game
from azero.games.hints import Hints
from azero.games.positions import random_actions
from azero.games.random_start import new_starts
from azero.games.rules import is_batched

ITERATION_SIMULATIONS = 2 * 128 * 8 * 9
"""Those of an iteration of a short run on two cores."""

_MICROSECOND = 1e-6
_SAMPLE_GAMES = 6
_MOST_PLIES = 1200
"""The sample's games are not followed further."""


@dataclass(frozen=True)
class Cost:
    """The size of a game, as a few random games show it."""

    game: Game
    plies: float
    """The length of a game."""
    moves: float
    """The legal moves of a position."""
    largest_return: float = 0.0
    """In a game for points: the most that a seat has gained or lost."""

    @property
    def step(self) -> float:
        """Make a move, and see whether it ends the game."""
        if is_batched(self.game) and not self.game.steps_slowly:
            return (0.5 + 0.02 * self.game.board.cells) * _MICROSECOND
        return (15 + 0.5 * self.game.board.cells + 0.02 * self.game.actions) * _MICROSECOND

    def simulation(self, tower: float = 1.0) -> float:
        """Make one simulation. `tower` is the network's size, as a multiple of the default's."""
        network = (5 + 0.5 * tower * self.game.board.cells) * _MICROSECOND
        return network + 3 * self.step

    def baseline(self, spec: str) -> float:
        """Play one side of a game as `rules` or `minimax:2`. Any other player counts as free."""
        game, steps = self.game, 0.0
        if spec == "rules" and type(game).rule_moves is Hints.rule_moves:
            steps = self.moves if game.has_returns or game.steps_slowly else self.moves**2
        elif spec == "minimax:2":
            prunes_well = isinstance(game, OwnSolver) and game.prunes_well
            steps = 3 * self.moves if prunes_well else self.moves**2
        return self.plies / game.seats * steps * self.step


@lru_cache(maxsize=64)
def cost_of(game: Game) -> Cost:
    """Play a few seeded random games."""
    rng = stream("cost")
    states = new_starts(game, _SAMPLE_GAMES, rng)
    choices: list[int] = []
    largest_return = 0.0
    for _ in range(min(game.drawn_after, _MOST_PLIES)):
        survey = game.survey(states)
        states, moves = states[survey.open], survey.moves[survey.open]
        if not len(states):
            break
        choices += moves.sum(axis=1).tolist()
        states = game.step_batch(states, random_actions(game, states, moves, rng))
        if game.has_returns:
            largest_return = max(largest_return, float(abs(game.returns_batch(states)).max()))
    return Cost(game, len(choices) / _SAMPLE_GAMES, float(np.mean(choices)), largest_return)


def seconds_against(
    game: Game, opponents: Sequence[str], simulations: int, simulation: float | None = None
) -> float:
    """Estimate one game against each of `opponents`. A `simulation` takes so many seconds."""
    cost = cost_of(game)
    moves = cost.plies / min(2, game.seats)
    searching = moves * (1 + simulations) * (simulation or cost.simulation())
    return sum(searching + cost.baseline(spec) for spec in opponents)
