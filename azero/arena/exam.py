"""Mistakes against perfect play."""

from dataclasses import dataclass

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.seeds import Rng, stream
from azero.games.catalog import make_solver
from azero.games.game import SMALL_GAME, Game
from azero.games.playouts import MAX_PLIES, all_positions, random_positions
from azero.games.positions import Positions

SAMPLE = 1000
"""The positions examined on a board that has over SMALL_GAME unfinished ones."""


@dataclass(frozen=True)
class Exam:
    """Positions with their solutions. A mistake is a move that changes the true result."""

    game: Game
    positions: Positions
    mistakes: Array
    """bool[B, actions]."""
    complete: bool
    """Whether these are all reachable unfinished positions, and not a sample."""

    @classmethod
    def solve(cls, game: Game, seed: int) -> "Exam":
        """Solve every position of a small board, or a seeded sample from random games."""
        everything = all_positions(game, SMALL_GAME)
        positions = everything or _sample(game, stream(seed, "exam"))
        solver, survey = make_solver(game), game.survey(positions.states)
        rows, actions = np.nonzero(survey.moves)
        values = np.full(survey.moves.shape, -np.inf)
        after = solver.values(game.step_batch(positions.states[rows], actions))
        values[rows, actions] = after * survey.sign[rows]
        mistakes = survey.moves & (values < values.max(axis=1, keepdims=True))
        return cls(game, positions, mistakes, everything is not None)

    def part(self, rows: Array) -> "Exam":
        """Return an exam on some of the positions."""
        return Exam(self.game, self.positions[rows], self.mistakes[rows], complete=False)

    def mistake_rate(self, agent: Agent, rng: Rng) -> float:
        """Return the share of positions where `agent` errs, averaged over its random choices."""
        choices = agent.choices(self.game, self.positions.states, rng, self.positions.history)
        return float((choices * self.mistakes).sum(axis=1).mean())


def _sample(game: Game, rng: Rng) -> Positions:
    """Return different positions from random games, each cut at a random ply."""
    lengths = random_positions(game, np.full(64, MAX_PLIES), rng).plies
    plies = rng.integers(0, rng.choice(lengths, 2 * SAMPLE) + 1)
    return random_positions(game, plies, rng).unseen(set())[:SAMPLE]
