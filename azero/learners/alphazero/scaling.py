"""The defaults that follow the budget and the game. The guide to training explains them.

They depend on no other setting, so changing one setting leaves the others as they were.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from azero.base.machine import core_count
from azero.base.settings import Follows
from azero.games.cost import ITERATION_SIMULATIONS, cost_of
from azero.games.game import Game


class Size(NamedTuple):
    """The network, and how it is trained, from so much `work` on."""

    work: float
    blocks: int
    channels: int
    batch_size: int
    lr: float
    average: int
    moves: int


class Depth(NamedTuple):
    """The search, and what is made of its samples, from so much `practice` on."""

    practice: float
    simulations: int
    schedule: tuple[int, ...]
    growth: float
    reuse: float


SIZES = (
    Size(0, blocks=2, channels=32, batch_size=128, lr=0.005, average=32, moves=8),
    Size(4e6, blocks=3, channels=32, batch_size=128, lr=0.005, average=64, moves=12),
    Size(1e7, blocks=4, channels=32, batch_size=128, lr=0.005, average=64, moves=12),
    Size(4e7, blocks=4, channels=48, batch_size=192, lr=0.004, average=64, moves=16),
    Size(1.2e8, blocks=6, channels=48, batch_size=256, lr=0.003, average=128, moves=16),
    Size(4e8, blocks=6, channels=64, batch_size=256, lr=0.0025, average=128, moves=16),
)
DEPTHS = (
    Depth(0, simulations=8, schedule=(), growth=0.04, reuse=1.25),
    Depth(100, simulations=12, schedule=(6, 6, 6, 10, 16), growth=0.05, reuse=1.25),
    Depth(300, simulations=16, schedule=(6, 6, 8, 14, 24), growth=0.06, reuse=1.25),
    Depth(2000, simulations=24, schedule=(8, 10, 14, 22, 36), growth=0.07, reuse=1.5),
)
SOLO_SIZE = Size(0, blocks=2, channels=32, batch_size=256, lr=0.003, average=32, moves=16)
SOLO_DEPTH = Depth(0, simulations=8, schedule=(), growth=0.03, reuse=1.25)
"""A game for one keeps to these, as random play says little about the length of its games."""
_EVALUATIONS_PER_MOVE = 1 + DEPTHS[0].simulations
_SMALL_BOARD = 16
"""On so few cells, the smallest network has room for all that there is to know."""


def ends_early(run: Any, games: Sequence[Game]) -> bool:
    """Tell whether a run should reach perfect play, and stop, long before its budget's end."""
    return bool(run.budget.until_perfect) and all(game.solvable for game in games)


def work(run: Any, games: Sequence[Game]) -> float:
    """Estimate the evaluations that the budget would buy with the smallest network."""
    budget = run.budget
    if ends_early(run, games):
        return 0
    limits = []
    if budget.evaluations:
        limits.append(budget.evaluations)
    if budget.iterations:
        limits.append(budget.iterations * ITERATION_SIMULATIONS)
    if budget.minutes:
        seconds = 60 * budget.minutes * _useful_cores()
        limits.append(seconds / cost_of(_largest(games)).simulation())
    return float(min(limits))


def practice(run: Any, games: Sequence[Game]) -> float:
    """Estimate the games that the budget buys, over the choices that a position offers."""
    cost = cost_of(_largest(games))
    played = work(run, games) / (_EVALUATIONS_PER_MOVE * cost.plies)
    return played / cost.moves


def size_for(run: Any, games: Sequence[Game]) -> Size:
    if games[0].seats == 1:
        return SOLO_SIZE
    if _largest(games).board.cells <= _SMALL_BOARD:
        return SIZES[0]
    amount = work(run, games)
    return max(size for size in SIZES if size.work <= amount)


def depth_for(run: Any, games: Sequence[Game]) -> Depth:
    if games[0].seats == 1:
        return SOLO_DEPTH
    amount = practice(run, games)
    return max(depth for depth in DEPTHS if depth.practice <= amount)


def follows(column: str) -> Follows:
    """Return the mark of a setting that is read from the learner's row of one of the two tables."""

    def default(run: Any, games: Sequence[Game]) -> Any:
        row = run.size_for(games) if column in Size._fields else run.depth_for(games)
        return getattr(row, column)

    return Follows("the budget", default)


def _largest(games: Sequence[Game]) -> Game:
    return max(games, key=lambda game: game.board.cells)


def _useful_cores() -> float:
    """A large machine begins with few games, and is filled only as the run goes on."""
    cores = core_count()
    return min(cores, math.sqrt(2 * cores))
