"""Mistakes against perfect play."""

from dataclasses import dataclass

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.seeds import Rng, stream
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.hints import SMALL_GAME
from azero.games.playouts import all_positions, random_positions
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
        return cls.of_everything(game) or cls._of(game, _sample(game, stream(seed, "exam")), False)

    @classmethod
    def of_everything(cls, game: Game) -> "Exam | None":
        """Solve every position, or return None if there are over SMALL_GAME."""
        positions = all_positions(game, SMALL_GAME)
        return cls._of(game, positions, True) if positions else None

    @classmethod
    def _of(cls, game: Game, positions: Positions, complete: bool) -> "Exam":
        moves = game.survey(positions.states).moves
        return cls(game, positions, _mistakes(game, positions.states, moves), complete)

    def part(self, rows: Array) -> "Exam":
        """Return an exam on some of the positions."""
        return Exam(self.game, self.positions[rows], self.mistakes[rows], complete=False)

    def errors(self, agent: Agent, rng: Rng) -> Array:
        """Return the chance that `agent` errs in each position."""
        choices = agent.choices(self.game, self.positions.states, rng, self.positions.history)
        return (choices * self.mistakes).sum(axis=1)

    def mistake_rate(self, agent: Agent, rng: Rng) -> float:
        """Return the share of positions where `agent` errs, averaged over its random choices."""
        return float(self.errors(agent, rng).mean())


def sampled_mistake_rate(game: Game, agent: Agent, size: int, rng: Rng) -> tuple[int, float]:
    """Return the size of a sample and one agent's mistake rate on it. Only its moves are solved."""
    positions = _sample(game, rng)[:size]
    choices = agent.choices(game, positions.states, rng, positions.history)
    errors = choices * _mistakes(game, positions.states, choices > 0)
    return len(positions), float(errors.sum(axis=1).mean())


def _mistakes(game: Game, states: Array, moves: Array) -> Array:
    """Return which moves of the mask `moves` worsen the true result."""
    solver, (rows, actions) = make_solver(game), np.nonzero(moves)
    before = solver.values(states)[rows]
    after = solver.values(game.step_batch(states[rows], actions))
    mistakes = np.zeros_like(moves)
    mistakes[rows, actions] = after != before
    return mistakes


def _sample(game: Game, rng: Rng) -> Positions:
    """Return different positions from random games, each cut at a random ply."""
    lengths = random_positions(game, np.full(64, game.drawn_after), rng).plies
    plies = rng.integers(0, rng.choice(lengths, 2 * SAMPLE) + 1)
    return random_positions(game, plies, rng).unseen(set())[:SAMPLE]
