"""Judge a player against perfect play: how often it errs, and whether anyone can beat it."""

import copy
from dataclasses import dataclass

import numpy as np

from azero.agents.agent import Agent
from azero.agents.baselines import MinimaxAgent
from azero.agents.spec import Entrant
from azero.base.arrays import Array, Rng, stream
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.hints import SMALL_GAME
from azero.games.notation import Notation
from azero.games.positions import Positions, all_positions, random_positions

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
        return cls.of_everything(game) or cls.of(game, _sample(game, stream(seed, "exam")), False)

    @classmethod
    def of_everything(cls, game: Game) -> "Exam | None":
        """Solve every position, or return None if there are over SMALL_GAME."""
        positions = all_positions(game, SMALL_GAME)
        return cls.of(game, positions, True) if positions else None

    @classmethod
    def of(cls, game: Game, positions: Positions, complete: bool = False) -> "Exam":
        moves = game.survey(positions.states).moves
        return cls(game, positions, _mistakes(game, positions.states, moves), complete)

    def part(self, rows: Array) -> "Exam":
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


MAX_POSITIONS = 20_000
"""The search for a way to beat a player asks it about at most this many positions per seat."""
MAX_WORK = 20_000_000
"""A slow player gets fewer positions, there and in its exam; see `Agent.work`."""


@dataclass(frozen=True)
class SeatVerdict:
    """Whether some opponent beats the player in one seat."""

    beatable: bool | None
    """None where no loss was found, yet the search was not exhaustive."""
    losing_line: str | None = None


@dataclass(frozen=True)
class PlayerVerdict:
    """One entry of the `verdicts` in `results.json`."""

    board: str
    player: str
    positions: int
    all_positions: bool
    mistake_rate: float
    as_first: SeatVerdict
    as_second: SeatVerdict
    search: str
    """The player's simulations and aids, in words."""
    from_records: bool


def exact_verdict(entrant: Entrant, agent: Agent, exam: Exam, seed: int) -> PlayerVerdict:
    """Examine a player, and try every line against it from both seats."""
    agent = copy.copy(agent)
    rng = stream(seed, "verdict", entrant.name)
    try:
        exam.part(np.arange(min(8, len(exam.positions)))).mistake_rate(agent, rng)
        affordable = max(64, MAX_WORK * 8 // max(1, agent.work))  # judging by those eight
        if 2 * affordable < len(exam.positions):
            exam = exam.part(rng.permutation(len(exam.positions))[: 2 * affordable])
        rate, limit = exam.mistake_rate(agent, rng), min(MAX_POSITIONS, affordable)
        first, second = (find_loss(exam.game, agent, seat, limit, rng) for seat in (0, 1))
    finally:
        agent.close()
    board, count = str(exam.game.board), len(exam.positions)
    name, search, from_records = entrant
    return PlayerVerdict(
        board, name, count, exam.complete, rate, first, second, search, from_records
    )


def find_loss(game: Game, agent: Agent, seat: int, limit: int, rng: Rng) -> SeatVerdict:
    """Follow all of the opponent's moves, and all that `agent` might play, to a lost position.

    Past about `limit` positions only some lines go on. They can still find a loss.
    """
    solver = make_solver(game)
    lost = 2 * seat - 1
    level = Positions.start(game)
    seen = set[bytes]()
    asked, exhaustive = 0, agent.repeatable
    while len(level):
        doomed = np.flatnonzero(solver.values(level.states) == lost)
        if len(doomed):
            line = _finish(game, agent, seat, level[doomed[:1]], rng)
            return SeatVerdict(True, Notation(game).write(line))
        level = level[game.survey(level.states).open]
        width = max(16, (limit - asked) // 2)
        if len(level) > width:
            level = level[rng.permutation(len(level))[:width]]
            exhaustive = False
        survey = game.survey(level.states)
        its_turn = survey.player == seat
        if its_turn.any():
            choices = agent.choices(game, level.states[its_turn], rng, level.history[its_turn])
            survey.moves[its_turn] = choices > 0
            asked += its_turn.sum()
        level = level.children(game, survey.moves).unseen(seen)
    return SeatVerdict(False if exhaustive else None)


def _finish(game: Game, agent: Agent, seat: int, position: Positions, rng: Rng) -> list[int]:
    """Play a lost position out between `agent` and a perfect opponent."""
    players = {seat: agent, 1 - seat: MinimaxAgent()}
    while (survey := game.survey(position.states)).open[0]:
        player = players[int(survey.player[0])]
        position = position.after(game, player.act(game, position.states, rng, position.history))
    return position.moves(0)
