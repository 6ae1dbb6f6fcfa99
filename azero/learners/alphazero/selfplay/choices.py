"""The SelfPlay contract: where games start, who plays them, and how each move is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array, Rng
from azero.base.parts import WorkerPart
from azero.games.game import Game
from azero.games.positions import pick
from azero.games.trajectory import LEARNER
from azero.learners.alphazero.selfplay.roster import Roster
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.schedule import scheduled
from azero.search.result import SearchResult
from azero.search.search import Search


@dataclass(frozen=True)
class Turn:
    """One move of the learner in each of B games."""

    game: Game
    states: Array
    """[B, state length]."""
    plies: Array
    """int64[B]: the moves so far."""
    ids: Array
    """int64[B]: each game's identity. No other game of the run has the same."""
    seats: Array
    """int64[B, seats]: who plays each seat, as `SelfPlay.seats` said."""
    progress: float
    """The share of the run's budget that is spent."""
    search: Search
    rng: Rng


class SelfPlay(WorkerPart):
    """Replaceable: an Actor's choices. Each method decides for all of a job's games at once."""

    config: AlphaZeroSettings
    foresees_opponents = False
    """Whether search asks an opponent for its replies. If not, it expects the best ones."""

    def opponents(self, roster: Roster) -> Mapping[int, Agent | str]:
        """Before each iteration: return the other players, by numbers from 1. A text is a spec."""
        return {}

    def seats(self, game: Game, count: int, rng: Rng) -> Array:
        """Return [count, seats] for new games: an opponent's number, or 0 for the learner."""
        return np.full((count, game.seats), LEARNER)

    def start(self, game: Game, count: int, rng: Rng) -> Array:
        """Return the states of `count` new games. Each `start()` gets a random opening or start."""
        return game.start_batch(count)

    def simulations(self, turn: Turn) -> int | Array:
        """Return the simulations for this move: one number, or one for each game."""
        if schedule := self.config.schedule.simulations:
            return round(scheduled(schedule, turn.progress))
        return self.config.search.simulations

    def temperature(self, turn: Turn) -> float | Array:
        """Return how freely to draw the move from the search's policy. 0: the rule's own move."""
        temperature = self.config.selfplay.temperature
        if schedule := self.config.schedule.temperature:
            temperature = scheduled(schedule, turn.progress)
        elif temperature is None:
            temperature = 0.0 if turn.search.rule.draws_moves else 1.0
        return np.where(turn.plies < self.config.search.sample_plies, temperature, 0.0)

    def move(self, turn: Turn, found: SearchResult) -> Array:
        """Return the action to play in each game. Where dice decide, `found` offers just one."""
        temperatures = np.broadcast_to(self.temperature(turn), turn.plies.shape)
        actions = found.actions.copy()
        rows = np.flatnonzero(temperatures > 0)
        odds = found.policy[rows] / found.policy[rows].max(axis=1, keepdims=True)
        columns = pick(odds ** (1 / temperatures[rows, None]), turn.rng)
        actions[rows] = found.policy_actions[rows, columns]
        return actions

    def resign(self, turn: Turn, found: SearchResult) -> Array:
        """Return bool[B]: where the mover gives up."""
        threshold = self.config.selfplay.resign_below
        return found.values < (-np.inf if threshold is None else threshold)

    def record(self, turn: Turn, found: SearchResult) -> dict[str, Array]:
        """Return more columns for the trajectories, each with a row per game."""
        return {}
